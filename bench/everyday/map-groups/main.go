package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

func corpus() string {
	var b strings.Builder
	x := 1
	for range 20000 {
		x = x * 48271 % 2147483647
		fmt.Fprintf(&b, "Word%dab %d + ", x%3000, x%977)
	}
	return b.String()
}

func main() {
	size, _ := strconv.Atoi(os.Args[1])
	total := 0
	words := strings.Split(corpus(), " ")
	for range size {
		groups, seen := map[string][]string{}, map[string]struct{}{}
		for _, w := range words {
			key := strings.ToLower(w)
			seen[key] = struct{}{}
			groups[key] = append(groups[key], w)
		}
		total += len(groups) + len(seen)
	}
	fmt.Println(total)
}
