// The shared state is behind a mutex, which is what a Go programmer would write and is quicker than a channel.
package main

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"sync"
)

type reply struct {
	Path string `json:"path"`
	Hits int64  `json:"hits"`
}

var (
	lock sync.Mutex
	hits = map[string]int64{}
)

func count(w http.ResponseWriter, request *http.Request) {
	lock.Lock()
	hits[request.URL.Path]++
	total := hits[request.URL.Path]
	lock.Unlock()
	body, _ := json.Marshal(reply{request.URL.Path, total})
	w.Header().Set("Content-Type", "application/json")
	w.Write(body)
}

func main() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	fmt.Println(listener.Addr().(*net.TCPAddr).Port)
	panic(http.Serve(listener, http.HandlerFunc(count)))
}
