package main

import (
	"fmt"
	"os"
	"strconv"
)

type cell struct{ x, y int }

func main() {
	size, _ := strconv.Atoi(os.Args[1])
	state, total, visits := 1, 0, map[cell]int{}
	for range size {
		state = state * 48271 % 2147483647
		at := cell{state % 300, (state >> 12) % 300}
		seen := visits[at]
		visits[at] = seen + 1
		total += seen
	}
	fmt.Println(len(visits), total)
}
