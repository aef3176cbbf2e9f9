package main

import (
	"fmt"
	"os"
	"strconv"
)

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
	count, _ := strconv.Atoi(os.Args[1])
	reply := make(chan int, 1)
	var counters []chan request
	total := 0
	for step := range count {
		requests := make(chan request)
		go counter(requests)
		requests <- request{step, reply}
		total += <-reply
		counters = append(counters, requests)
	}
	fmt.Println(len(counters), total)
}
