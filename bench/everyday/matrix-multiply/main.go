package main

import (
	"fmt"
	"os"
	"strconv"
)

func filled(side, seed int) (matrix [][]float64) {
	for i := range side {
		var row []float64
		for j := range side {
			row = append(row, float64((i*seed+j)%10))
		}
		matrix = append(matrix, row)
	}
	return matrix
}

func multiply(a, b [][]float64) (product [][]float64) {
	for i := range a {
		var row []float64
		for j := range b {
			sum := 0.0
			for k := range b {
				sum += a[i][k] * b[k][j]
			}
			row = append(row, sum)
		}
		product = append(product, row)
	}
	return product
}

func main() {
	size, _ := strconv.Atoi(os.Args[1])
	total := 0.0
	for round := range size {
		total += multiply(filled(200, round), filled(200, 3))[17][42]
	}
	fmt.Println(int(total))
}
