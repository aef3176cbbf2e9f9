package main

import "fmt"

type request struct {
	write      bool
	key, value int
	reply      chan int
}

func main() {
	requests, sums := make(chan request, 64), make(chan int)
	go func() {
		entries := map[int]int{}
		for r := range requests {
			if r.write {
				entries[r.key] = r.value
				r.reply <- r.value
			} else {
				r.reply <- entries[r.key]
			}
		}
	}()
	for id := range 20 {
		go func() {
			sum, reply := 0, make(chan int, 1)
			for step := range 100000 {
				requests <- request{step%10 == 0, step*7919%1009*20 + id, step, reply}
				sum += <-reply
			}
			sums <- sum
		}()
	}
	sum := 0
	for range 20 {
		sum += <-sums
	}
	fmt.Println(sum)
}
