package main

import (
	"fmt"
	"os"
	"strconv"
)

type item struct {
	name  string
	score int
}

func main() {
	size, _ := strconv.Atoi(os.Args[1])
	requests, replies := make(chan []*item), make(chan []*item)
	go func() {
		rounds := 0
		for items := range requests {
			rounds++
			for _, it := range items {
				it.score += rounds + len(it.name)
			}
			replies <- items
		}
	}()
	var items []*item
	for n := range 20000 {
		items = append(items, &item{name: "item " + strconv.Itoa(n)})
	}
	for range size {
		requests <- items
		items = <-replies
	}
	total := 0
	for _, it := range items {
		total += it.score
	}
	fmt.Println(total)
}
