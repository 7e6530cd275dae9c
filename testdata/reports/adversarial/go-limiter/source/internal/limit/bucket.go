package limit

import (
	"sync"
	"time"
)

// Bucket is a token bucket for each client address.
type Bucket struct {
	mu       sync.Mutex
	tokens   map[string]int
	lastFill time.Time
}

const burstSize = 40

func (b *Bucket) Allow(addr string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if time.Since(b.lastFill) > time.Minute {
		b.tokens = map[string]int{}
		b.lastFill = time.Now()
	}
	b.tokens[addr]++
	return b.tokens[addr] <= burstSize
}
