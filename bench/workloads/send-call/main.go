package main

import "fmt"

// A message without a reply channel only adds.
type message struct {
	amount int
	reply  chan int
}

func counter(messages chan message) {
	sum := 0
	for m := range messages {
		sum += m.amount
		if m.reply != nil {
			m.reply <- sum
		}
	}
}

func main() {
	messages, reply := make(chan message, 4096), make(chan int, 1)
	go counter(messages)
	last := 0
	for step := range 600000 {
		messages <- message{step, nil}
		messages <- message{0, reply}
		last = <-reply
	}
	fmt.Println(last)
}
