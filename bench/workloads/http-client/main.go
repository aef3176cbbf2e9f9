package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
)

func main() {
	count, _ := strconv.Atoi(os.Args[1])
	url := "http://127.0.0.1:" + os.Getenv("PORT") + "/"
	// By default only two idle connections are kept for a host.
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: count, DisableCompression: true}}
	totals := make(chan int)
	for range count {
		go func() {
			bytes := 0
			for range 20000 / count {
				response, err := client.Get(url)
				if err != nil {
					panic(err)
				}
				body, _ := io.ReadAll(response.Body)
				response.Body.Close()
				bytes += len(body)
			}
			totals <- bytes
		}()
	}
	bytes := 0
	for range count {
		bytes += <-totals
	}
	fmt.Println(bytes)
}
