package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

func main() {
	size, _ := strconv.Atoi(os.Args[1])
	total := 0
	for round := range size {
		var builder strings.Builder
		for n := range 2000 {
			amount := "n/a"
			if n%50 != 0 {
				amount = strconv.Itoa(n * round)
			}
			builder.WriteString(strings.Join([]string{strconv.Itoa(n), "customer " + strconv.Itoa(n%97), amount}, ","))
			builder.WriteString("\n")
		}
		for _, line := range strings.Split(builder.String(), "\n") {
			fields := strings.Split(line, ",")
			if len(fields) < 3 {
				continue
			}
			amount, err := strconv.Atoi(fields[2])
			if err != nil {
				amount = 1
			}
			total += amount
		}
	}
	fmt.Println(total)
}
