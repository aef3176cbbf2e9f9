package main

import "fmt"

func count(depth int) int {
	if depth == 0 {
		return 1
	}
	results := make(chan int, 2)
	go func() { results <- count(depth - 1) }()
	go func() { results <- count(depth - 1) }()
	return <-results + <-results + 1
}

func main() {
	fmt.Println(count(19))
}
