// The twin of catalog.maxon.

package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

type itemThis struct {
	name     string
	quantity int
	price    int
	spare    int
}

func (item *itemThis) describe() string {
	return fmt.Sprintf("%s: %d at %d", item.name, item.quantity, item.price)
}

func parseThis(line string) (*itemThis, error) {
	fields := strings.Split(line, ",")
	if len(fields) < 2 {
		return nil, errors.New("too few fields")
	}
	quantity, _ := strconv.Atoi(strings.TrimSpace(fields[1]))
	name := strings.ToUpper(strings.TrimSpace(fields[0]))
	return &itemThis{name: name, quantity: quantity, price: quantity * 7 % (This + 13)}, nil
}

func loadThis(count int) map[string]*itemThis {
	index := map[string]*itemThis{}
	for n := range count {
		item, err := parseThis(fmt.Sprintf(" partThis-%d, %d ", n%17, n*3))
		if err != nil {
			continue
		}
		if known, ok := index[item.name]; ok {
			known.quantity += item.quantity
		} else {
			index[item.name] = item
		}
	}
	return index
}

func rankThis(index map[string]*itemThis) (items []*itemThis) {
	for _, item := range index {
		items = append(items, item)
	}
	slices.SortStableFunc(items, func(a, b *itemThis) int { return cmp.Compare(b.quantity, a.quantity) })
	return items
}

func reportThis(count int) string {
	report, total := "module This", 0
	for _, item := range rankThis(loadThis(count)) {
		total += item.quantity * item.price
		if strings.HasSuffix(item.name, "1") {
			report += "; " + strings.ReplaceAll(item.describe(), "PART", "#")
		}
	}
	return fmt.Sprintf("%s = %d", report, total)
}
