package main

import (
	"fmt"
	"os"
	"strconv"
)

type value struct {
	kind int
	n    int
	x    float64
	s    *string
}

const (
	nothing = iota
	whole
	fraction
	text
)

type op struct{ kind, operand int }

const (
	constant = iota
	load
	store
	add
	jumpIfLess
)

func sum(a, b value) value {
	switch a.kind {
	case whole:
		return value{kind: whole, n: a.n + asWhole(b)}
	case fraction:
		return value{kind: fraction, x: a.x + float64(asWhole(b))}
	case text:
		s := *a.s + strconv.Itoa(asWhole(b))
		return value{kind: text, s: &s}
	}
	return value{}
}

func asWhole(v value) int {
	switch v.kind {
	case whole:
		return v.n
	case fraction:
		return int(v.x)
	case text:
		return len(*v.s)
	}
	return 0
}

func pop(stack *[]value) value {
	top := (*stack)[len(*stack)-1]
	*stack = (*stack)[:len(*stack)-1]
	return top
}

func main() {
	size, _ := strconv.Atoi(os.Args[1])
	code := []op{{load, 1}, {load, 0}, {add, 0}, {store, 1}, {load, 2}, {constant, 3}, {add, 0}, {store, 2},
		{load, 0}, {constant, 1}, {add, 0}, {store, 0}, {load, 0}, {constant, size}, {jumpIfLess, 0}}
	name := "name"
	slots := []value{{kind: whole}, {kind: whole}, {kind: fraction, x: 0.5}, {kind: text, s: &name}}
	var stack []value
	for at := 0; at < len(code); {
		next := code[at]
		at++
		switch next.kind {
		case constant:
			stack = append(stack, value{kind: whole, n: next.operand})
		case load:
			stack = append(stack, slots[next.operand])
		case store:
			slots[next.operand] = pop(&stack)
		case add:
			right := pop(&stack)
			left := pop(&stack)
			stack = append(stack, sum(left, right))
		case jumpIfLess:
			if right := asWhole(pop(&stack)); asWhole(pop(&stack)) < right {
				at = next.operand
			}
		}
	}
	total := 0
	for _, v := range slots {
		total += asWhole(v)
	}
	fmt.Println(total)
}
