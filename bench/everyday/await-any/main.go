package main

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
)

func main() {
	size, _ := strconv.Atoi(os.Args[1])
	results := make(chan int, size)
	for n := range size {
		go func() {
			for range n*7%3 + 1 {
				runtime.Gosched()
			}
			results <- n * n
		}()
	}
	total := 0
	for range size {
		total += <-results
	}
	fmt.Println(total)
}
