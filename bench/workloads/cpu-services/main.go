package main

import "fmt"

func steps(share int) int {
	total := 0
	for start := share*150000 + 1; start <= (share+1)*150000; start++ {
		for value := start; value != 1; total++ {
			if value&1 == 0 {
				value >>= 1
			} else {
				value = 3*value + 1
			}
		}
	}
	return total
}

func main() {
	results := make(chan int)
	for share := range 8 {
		go func() { results <- steps(share) }()
	}
	total := 0
	for range 8 {
		total += <-results
	}
	fmt.Println(total)
}
