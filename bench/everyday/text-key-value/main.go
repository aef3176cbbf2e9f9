package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

func main() {
	size, _ := strconv.Atoi(os.Args[1])
	var lines []string
	for n := range 1000 {
		lines = append(lines, fmt.Sprintf("setting.number%d=value of %d", n, n*7919))
	}
	bytes, found := 0, 0
	for range size {
		for _, line := range lines {
			sign := strings.Index(line, "=")
			key, value := line[:sign], line[sign+1:]
			bytes += len(value)
			if strings.HasSuffix(key, "7") {
				found++
			}
		}
	}
	fmt.Println(bytes, found)
}
