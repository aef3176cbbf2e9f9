package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
)

func main() {
	size, _ := strconv.Atoi(os.Args[1])
	var scores []int
	var weights []float64
	state := 1
	for range size {
		state = state * 48271 % 2147483647
		scores = append(scores, state%1000003)
		weights = append(weights, float64(state)/7)
	}
	slices.SortFunc(scores, func(a, b int) int { return cmp.Compare(b, a) })
	slices.Sort(weights)
	fmt.Println(scores[size/3], int(weights[size/3]))
}
