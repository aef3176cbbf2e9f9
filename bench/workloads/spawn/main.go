package main

import "fmt"

type request struct {
	amount int
	reply  chan int
}

func counter(requests chan request) {
	sum := 0
	for r := range requests {
		sum += r.amount
		r.reply <- sum
	}
}

func main() {
	reply := make(chan int, 1)
	total := 0
	for step := range 1000000 {
		requests := make(chan request, 1)
		go counter(requests)
		requests <- request{step, reply}
		// Closing first lets the goroutine end in the same turn.
		close(requests)
		total += <-reply
	}
	fmt.Println(total)
}
