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
	requests, reply := make(chan request, 1), make(chan int, 1)
	go counter(requests)
	last := 0
	for step := range 1000000 {
		requests <- request{step, reply}
		last = <-reply
	}
	fmt.Println(last)
}
