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
	text := corpus()
	for range size {
		m := map[rune]int{}
		for _, c := range text {
			m[c]++
		}
		total += m['a']
	}
	fmt.Println(total)
}
