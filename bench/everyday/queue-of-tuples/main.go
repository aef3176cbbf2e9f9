package main

import (
	"fmt"
	"os"
	"strconv"
)

const side = 300

type visit struct{ x, y, distance int }

func main() {
	size, _ := strconv.Atoi(os.Args[1])
	steps := [][2]int{{1, 0}, {0, 1}, {-1, 0}, {0, -1}}
	total := 0
	for round := range size {
		seen := make([]bool, side*side)
		queue := []visit{{round % side, 0, 0}}
		for len(queue) > 0 {
			at := queue[0]
			queue = queue[1:]
			total += at.distance
			for _, step := range steps {
				x, y := at.x+step[0], at.y+step[1]
				if x < 0 || y < 0 || x >= side || y >= side || (x*7+y*13)%11 == 5 {
					continue
				}
				if !seen[y*side+x] {
					seen[y*side+x] = true
					queue = append(queue, visit{x, y, at.distance + 1})
				}
			}
		}
	}
	fmt.Println(total)
}
