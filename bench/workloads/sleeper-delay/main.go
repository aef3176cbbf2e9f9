package main

import (
	"fmt"
	"time"
)

func main() {
	burning := make(chan int, 1)
	go func() {
		state := 1
		for range 100000000 {
			state = state * 48271 % 2147483647
		}
		burning <- state
	}()
	var longest time.Duration
	state := 0
	for state == 0 {
		start := time.Now()
		select {
		case state = <-burning:
		case <-time.After(time.Millisecond):
		}
		longest = max(longest, time.Since(start))
	}
	fmt.Println(longest.Microseconds(), state)
}
