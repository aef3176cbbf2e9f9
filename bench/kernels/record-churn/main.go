package main

import "fmt"

type Point struct{ x, y int }

type Segment struct{ head, tail *Point }

func newSegment(seed int) *Segment {
	return &Segment{&Point{seed, seed + 1}, &Point{seed * 2, seed * 3}}
}

func main() {
	pool := make([]*Segment, 4096)
	for seed := range pool {
		pool[seed] = newSegment(seed)
	}
	state, total := 1, 0
	for range 10000000 {
		state = state * 48271 % 2147483647
		old := pool[state&4095]
		total += old.tail.y - old.head.x
		pool[state&4095] = newSegment(state)
	}
	fmt.Println(total)
}
