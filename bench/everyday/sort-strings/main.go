package main

import (
	"fmt"
	"os"
	"slices"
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
		sorted := slices.Clone(words)
		slices.Sort(sorted)
		total += len(strings.Join(sorted, ","))
	}
	fmt.Println(total)
}
