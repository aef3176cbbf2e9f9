package main

import "fmt"

func countFlips(order, scratch []int) int {
	copy(scratch, order)
	flips := 0
	for ; scratch[0] != 0; flips++ {
		for low, high := 0, scratch[0]; low < high; low, high = low+1, high-1 {
			scratch[low], scratch[high] = scratch[high], scratch[low]
		}
	}
	return flips
}

func step(order, turns []int) bool {
	for last := 1; last < len(order); last++ {
		first := order[0]
		for i := range last {
			order[i] = order[i+1]
		}
		order[last] = first
		if turns[last]++; turns[last] <= last {
			return true
		}
		turns[last] = 0
	}
	return false
}

func main() {
	const size = 10
	order, scratch, turns := make([]int, size), make([]int, size), make([]int, size)
	for i := range order {
		order[i] = i
	}
	checksum, sign, most := 0, 1, 0
	for more := true; more; more = step(order, turns) {
		flips := countFlips(order, scratch)
		most = max(most, flips)
		checksum += sign * flips
		sign = -sign
	}
	fmt.Println(checksum, most)
}
