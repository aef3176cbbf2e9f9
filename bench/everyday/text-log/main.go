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
		const format = "  2026-01-02 10:%d | INFO  | /api/v1/users/%d |  took %d ms, from 10.0.0.%d  "
		lines = append(lines, fmt.Sprintf(format, n%60, n, n*13, n%250))
	}
	bytes := 0
	for range size {
		for _, line := range lines {
			for _, field := range strings.Split(strings.TrimSpace(line), "|") {
				bytes += len(strings.ReplaceAll(strings.TrimSpace(field), "/api/v1", ""))
			}
		}
	}
	fmt.Println(bytes)
}
