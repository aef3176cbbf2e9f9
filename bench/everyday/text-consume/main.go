package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

func main() {
	size, _ := strconv.Atoi(os.Args[1])
	var builder strings.Builder
	for n := range size {
		builder.WriteString("line number ")
		builder.WriteString(strconv.Itoa(n))
		if n%100 == 0 {
			builder.WriteString(" of the café\n")
		} else {
			builder.WriteString(" of the text\n")
		}
	}
	rest, total := builder.String(), 0
	for rest != "" {
		stop := strings.Index(rest, "\n")
		total += len(rest[:stop])
		rest = rest[stop+1:]
	}
	fmt.Println(total)
}
