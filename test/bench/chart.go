package main

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"strings"
	"time"

	"github.com/shoaljob/shoal/test/rig"
)

var chartRates = []int{10, 30, 100, 300, 1000, 3000, 10_000, 20_000, 30_000, 50_000, 100_000}

// A curve is one scheduler's lateness at the rates that it held.
type curve struct {
	name, colour string
	points       []point
}

type point struct {
	rate     int
	p50, p99 span
}

func (b *bench) chart(t rig.T) {
	curves := []curve{
		{"Shoal", "#0969da", b.climb(t, b.shoalFor("chart"))},
		{"Dkron", "#bc4c00", b.ofDkron(t, func(t rig.T) []point { return b.climb(t, b.startDkron) })},
	}
	rig.Check(t, os.WriteFile(b.chartFile, []byte(draw(curves)), 0o644))
	results := b.newTable("Lateness against load, as drawn in "+b.chartFile+".", "scheduler", "one-shard HTTP jobs", "p50", "p99")
	for _, c := range curves {
		for _, p := range c.points {
			results.add(c.name, perSecond(p.rate), p.p50, p.p99)
		}
	}
}

// climb raises the load until it is not held, or up to -rate.
func (b *bench) climb(t rig.T, start starter) (points []point) {
	for _, rate := range chartRates {
		if rate > cmp.Or(b.rate, mostOfAKind) {
			break
		}
		result := trial{oneShardJobs(rate), b.trial, true}.run(t, start)
		if !result.held() {
			break
		}
		points = append(points, point{rate, result.percentile(50), result.percentile(99)})
	}
	return points
}

// Both axes are logarithmic, over four decades: from 10 runs a second, and from 0.1 ms.
const (
	decades                 = 4
	leastRate, leastLate    = 10, span(100 * time.Microsecond)
	plotLeft, plotBottom    = 64, 280
	decadeWide, decadeHigh  = 130, 60
	chartWidth, chartHeight = 640, 330
)

func xOf(rate int) float64 { return plotLeft + decadeWide*math.Log10(float64(rate)/leastRate) }

func yOf(late span) float64 {
	return plotBottom - decadeHigh*math.Log10(float64(max(late, leastLate))/float64(leastLate))
}

func draw(curves []curve) string {
	var svg strings.Builder
	add := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	add(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="12" role="img">`, chartWidth, chartHeight)
	add(`<title>Lateness against load</title><rect width="100%%" height="100%%" fill="#fff"/>`)
	add(`<text x="%d" y="22" font-size="14">Lateness at the rates held: p99 solid, p50 dashed</text>`, plotLeft)
	add(`<text x="%d" y="%d" text-anchor="middle">runs a second</text>`, plotLeft+decadeWide*decades/2, chartHeight-12)
	for i, rate, late := 0, leastRate, leastLate; i <= decades; i, rate, late = i+1, rate*10, late*10 {
		x, y := xOf(rate), yOf(late)
		add(`<path d="M%.0f %dv-%dM%d %.0fh%d" stroke="#ddd"/>`, x, plotBottom, decades*decadeHigh, plotLeft, y, decades*decadeWide)
		add(`<text x="%.0f" y="%d" text-anchor="middle">%v</text>`, x, plotBottom+18, count(rate))
		add(`<text x="%d" y="%.0f" text-anchor="end">%v</text>`, plotLeft-8, y+4, late)
	}
	for _, c := range curves {
		var p50s, p99s string
		for i, p := range c.points {
			x, y := xOf(p.rate), yOf(p.p99)
			p50s, p99s = p50s+fmt.Sprintf("%.0f,%.0f ", x, yOf(p.p50)), p99s+fmt.Sprintf("%.0f,%.0f ", x, y)
			add(`<circle cx="%.0f" cy="%.0f" r="3" fill="%s"/>`, x, y, c.colour)
			if i == len(c.points)-1 {
				add(`<text x="%.0f" y="%.0f" fill="%s">%s</text>`, x+8, y+4, c.colour, c.name)
				add(`<g fill="none" stroke="%s" stroke-width="2"><polyline points="%s"/><polyline points="%s" stroke-dasharray="4"/></g>`, c.colour, p99s, p50s)
			}
		}
	}
	add(`</svg>`)
	return svg.String()
}
