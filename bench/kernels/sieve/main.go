package main

import "fmt"

func countPrimes(limit int) int {
	composite := make([]bool, limit)
	primes := 0
	for n := 2; n < limit; n++ {
		if composite[n] {
			continue
		}
		primes++
		for multiple := n * n; multiple < limit; multiple += n {
			composite[multiple] = true
		}
	}
	return primes
}

func main() {
	total := 0
	for round := range 60 {
		total += countPrimes(1000000 + round)
	}
	fmt.Println(total)
}
