package main

import "fmt"

// A message is the index of the peer that pings, or this.
const pong = -1

func main() {
	peers, ends := make([]chan int, 120), make(chan int, 120)
	for id := range peers {
		peers[id] = make(chan int, 128)
	}
	for id := range peers {
		go func() {
			seed, left := id+1, 20000
			for sender := range peers[id] {
				if sender != pong {
					peers[sender] <- pong
				} else if left == 0 {
					ends <- seed
				} else {
					left--
					seed = seed * 48271 % 2147483647
					peers[seed%120] <- id
				}
			}
		}()
	}
	for _, peer := range peers {
		peer <- pong
	}
	sum := 0
	for range peers {
		sum += <-ends
	}
	fmt.Println(sum)
}
