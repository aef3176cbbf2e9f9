package main

import (
	"fmt"
	"os"
	"strconv"
)

type job struct {
	cost int
	name string
}

func main() {
	size, _ := strconv.Atoi(os.Args[1])
	total := 0
	var heap []job
	state := 1
	for n := range size {
		state = state * 48271 % 2147483647
		heap = append(heap, job{state % 100000, "job"})
		at := len(heap) - 1
		for at > 0 && heap[(at-1)/2].cost > heap[at].cost {
			heap[at], heap[(at-1)/2] = heap[(at-1)/2], heap[at]
			at = (at - 1) / 2
		}
		if n >= 5000 {
			last := len(heap) - 1
			heap[0], heap[last] = heap[last], heap[0]
			total += heap[last].cost
			heap, at = heap[:last], 0
			for 2*at+1 < len(heap) {
				child := 2*at + 1
				if child+1 < len(heap) && heap[child+1].cost < heap[child].cost {
					child++
				}
				if heap[at].cost <= heap[child].cost {
					break
				}
				heap[at], heap[child] = heap[child], heap[at]
				at = child
			}
		}
	}
	fmt.Println(total)
}
