package main

import (
	"fmt"
	"os"
	"slices"
	"strconv"
)

func main() {
	size, _ := strconv.Atoi(os.Args[1])
	state, checksum := 1, 0
	for range 10 {
		var items []int
		for n := range size {
			state = state * 48271 % 2147483647
			if state%1000 == 0 {
				n += state % 5000
			}
			items = append(items, n)
		}
		slices.Sort(items)
		for _, item := range items {
			checksum = (checksum*31 + item) & 0xFFFFFFFF
		}
	}
	fmt.Println(checksum)
}
