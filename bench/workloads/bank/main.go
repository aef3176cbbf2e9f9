package main

import "fmt"

type change struct {
	amount int
	reply  chan int
}

type transfer struct {
	source, target, amount int
	reply                  chan int
}

func teller(transfers chan transfer) {
	accounts, reply := make([]chan change, 1000), make(chan int, 1)
	for index := range accounts {
		accounts[index] = make(chan change, 1)
		go func() {
			balance := 1000000
			for c := range accounts[index] {
				balance += c.amount
				c.reply <- c.amount
			}
		}()
	}
	for t := range transfers {
		accounts[t.source] <- change{-t.amount, reply}
		accounts[t.target] <- change{-<-reply, reply}
		t.reply <- <-reply
	}
}

func main() {
	transfers, totals := make(chan transfer, 8), make(chan int)
	go teller(transfers)
	for id := range 8 {
		go func() {
			moved, reply := 0, make(chan int, 1)
			for step := range 100000 {
				transfers <- transfer{(step*7919 + id) % 1000, (step*31 + id) % 1000, step % 10, reply}
				moved += <-reply
			}
			totals <- moved
		}()
	}
	moved := 0
	for range 8 {
		moved += <-totals
	}
	fmt.Println(moved)
}
