package main

import (
	"fmt"
	"os"
	"strconv"
)

type shape interface{ area() int }
type square struct{ side int }
type triangle struct{ base, height int }

func (s square) area() int   { return s.side * s.side }
func (t triangle) area() int { return t.base * t.height / 2 }

func filter(items []int, keep func(int) bool) (kept []int) {
	for _, it := range items {
		if keep(it) {
			kept = append(kept, it)
		}
	}
	return kept
}

func transform(items []int, change func(int) int) []int {
	changed := make([]int, 0, len(items))
	for _, it := range items {
		changed = append(changed, change(it))
	}
	return changed
}

func main() {
	size, _ := strconv.Atoi(os.Args[1])
	total := 0
	for round := range size {
		var shapes []shape
		for n := range 1000 {
			shapes = append(shapes, square{n + round}, triangle{n, round})
		}
		var areas []int
		for _, it := range shapes {
			areas = append(areas, it.area())
		}
		kept := filter(areas, func(it int) bool { return it%3 != 0 })
		for _, area := range transform(kept, func(it int) int { return it + round }) {
			total += area
		}
	}
	fmt.Println(total)
}
