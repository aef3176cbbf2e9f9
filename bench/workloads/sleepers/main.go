package main

import (
	"fmt"
	"time"
)

func main() {
	const count = 100000
	done := make(chan int, count)
	for index := range count {
		go func() {
			delay := index%20 + 1
			for range 5 {
				time.Sleep(time.Duration(delay) * time.Millisecond)
			}
			done <- delay
		}()
	}
	total := 0
	for range count {
		total += <-done
	}
	fmt.Println(total)
}
