package main

import (
	"fmt"
	"slices"
)

func main() {
	items, state := make([]int, 2000000), 1
	for i := range items {
		state = state * 48271 % 2147483647
		items[i] = state
	}
	slices.Sort(items)
	checksum := 0
	for _, item := range items {
		checksum = (checksum*31 + item) & 0xFFFFFFFF
	}
	fmt.Println(checksum)
}
