package main

import (
	"fmt"
	"strconv"
)

type item struct {
	label  string
	values []int
}

func main() {
	first, second, total := make(chan item, 1024), make(chan item, 1024), make(chan int)
	go func() {
		for it := range first {
			doubled := make([]int, 0, 16)
			for _, value := range it.values {
				doubled = append(doubled, value*2)
			}
			second <- item{it.label + " doubled", doubled}
		}
		close(second)
	}()
	go func() {
		sum := 0
		for it := range second {
			sum += len(it.label)
			for _, value := range it.values {
				sum += value
			}
		}
		total <- sum
	}()
	for number := range 800000 {
		values := make([]int, 0, 16)
		for offset := range 16 {
			values = append(values, number+offset)
		}
		first <- item{"item " + strconv.Itoa(number), values}
	}
	close(first)
	fmt.Println(<-total)
}
