package main

import (
	"fmt"
	"math"
	"os"
	"strconv"
)

type vec struct{ x, y float64 }

func (v vec) plus(other vec) vec       { return vec{v.x + other.x, v.y + other.y} }
func (v vec) times(factor float64) vec { return vec{v.x * factor, v.y * factor} }

type particle struct{ position, speed vec }

func (p *particle) step(pull vec) {
	p.speed = p.speed.plus(pull.times(0.125))
	p.position = p.position.plus(p.speed.times(0.125))
	if p.position.y < 0 {
		p.speed = vec{p.speed.x, math.Abs(p.speed.y)}
	}
}

func main() {
	size, _ := strconv.Atoi(os.Args[1])
	var particles []particle
	for n := range 10000 {
		particles = append(particles, particle{vec{float64(n) * 0.5, 10}, vec{1, float64(n % 7)}})
	}
	pull := vec{0, -8}
	for range size {
		for index := range particles {
			particles[index].step(pull)
		}
	}
	total := 0.0
	for _, p := range particles {
		total = total + p.position.x + p.position.y
	}
	fmt.Println(int(total))
}
