package main

import (
	"fmt"
	"math"
	"slices"
)

func entry(row, column int) float64 { return 1 / float64((row+column)*(row+column+1)/2+row+1) }

func multiply(vector []float64, transposed bool) []float64 {
	product := make([]float64, len(vector))
	for i := range product {
		sum := 0.0
		for j, value := range vector {
			if transposed {
				sum += entry(j, i) * value
			} else {
				sum += entry(i, j) * value
			}
		}
		product[i] = sum
	}
	return product
}

func dot(left, right []float64) float64 {
	sum := 0.0
	for i, value := range left {
		sum += value * right[i]
	}
	return sum
}

func main() {
	u := slices.Repeat([]float64{1}, 1800)
	var v []float64
	for range 10 {
		v = multiply(multiply(u, false), true)
		u = multiply(multiply(v, false), true)
	}
	fmt.Printf("%.9f\n", math.Sqrt(dot(u, v)/dot(v, v)))
}
