package main

import (
	"fmt"
	"os"
	"strconv"
)

func main() {
	room, _ := strconv.Atoi(os.Args[1])
	numbers := make(chan int, room)
	go func() {
		for n := range 5000000 {
			numbers <- n
		}
		close(numbers)
	}()
	sum := 0
	for n := range numbers {
		sum += n
	}
	fmt.Println(sum)
}
