package main

import "fmt"

func main() {
	counts := map[int]int{}
	state, repeats := 1, 0
	for range 10000000 {
		state = state * 48271 % 2147483647
		key := state % 100000
		seen := counts[key]
		counts[key] = seen + 1
		repeats += seen
	}
	fmt.Println(len(counts), repeats)
}
