package main

import "fmt"

func main() {
	var links [503]chan int
	for index := range links {
		links[index] = make(chan int, 1)
	}
	last := make(chan int)
	for index := range links {
		go func() {
			next := links[(index+1)%len(links)]
			for hops := range links[index] {
				if hops == 0 {
					last <- index + 1
				} else {
					next <- hops - 1
				}
			}
		}()
	}
	links[0] <- 1500000
	fmt.Println(<-last)
}
