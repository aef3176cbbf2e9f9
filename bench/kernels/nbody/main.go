package main

import (
	"fmt"
	"math"
)

type Body struct{ x, y, z, vx, vy, vz, mass float64 }

func orbiting(radius, mass float64) Body {
	speed := 0.0
	if radius != 0 {
		speed = math.Sqrt(1 / radius)
	}
	return Body{x: radius, vy: speed, vz: 0.001 * radius, mass: mass}
}

func advance(bodies []Body, dt float64) {
	for i := range bodies {
		body := &bodies[i]
		for j := i + 1; j < len(bodies); j++ {
			other := &bodies[j]
			dx, dy, dz := body.x-other.x, body.y-other.y, body.z-other.z
			squared := dx*dx + dy*dy + dz*dz
			scale := dt / (squared * math.Sqrt(squared))
			body.vx -= dx * other.mass * scale
			body.vy -= dy * other.mass * scale
			body.vz -= dz * other.mass * scale
			other.vx += dx * body.mass * scale
			other.vy += dy * body.mass * scale
			other.vz += dz * body.mass * scale
		}
		body.x += dt * body.vx
		body.y += dt * body.vy
		body.z += dt * body.vz
	}
}

func main() {
	bodies := []Body{orbiting(0, 1)}
	for planet := 1.0; planet < 5; planet++ {
		bodies = append(bodies, orbiting(5*planet, 0.0002*planet))
	}
	for range 3000000 {
		advance(bodies, 0.01)
	}
	total := 0.0
	for _, body := range bodies {
		total = total + body.x + body.y + body.z
	}
	fmt.Printf("%.3f\n", total)
}
