package metrics

import (
	"cmp"
	"io"
	"maps"
	"slices"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
)

// A family is the series that share a name.
type family struct {
	name, help string
	labels     []string
}

// A page is the series of one scrape.
type page map[*family]*dto.MetricFamily

func (p page) add(f *family, kind dto.MetricType, series *dto.Metric, labels []string) {
	if p[f] == nil {
		p[f] = &dto.MetricFamily{Name: &f.name, Help: &f.help, Type: &kind}
	}
	for i := range f.labels {
		series.Label = append(series.Label, &dto.LabelPair{Name: &f.labels[i], Value: new(labels[i])})
	}
	p[f].Metric = append(p[f].Metric, series)
}

func (p page) gauge(f *family, value float64, labels ...string) {
	p.add(f, dto.MetricType_GAUGE, &dto.Metric{Gauge: &dto.Gauge{Value: &value}}, labels)
}

func (p page) flag(f *family, set bool) {
	if set {
		p.gauge(f, 1)
	} else {
		p.gauge(f, 0)
	}
}

func (p page) counter(f *family, value float64, labels ...string) {
	p.add(f, dto.MetricType_COUNTER, &dto.Metric{Counter: &dto.Counter{Value: &value}}, labels)
}

func (p page) summary(f *family, count uint64, sum float64, labels ...string) {
	p.add(f, dto.MetricType_SUMMARY, &dto.Metric{Summary: &dto.Summary{SampleCount: &count, SampleSum: &sum}}, labels)
}

func (p page) histogram(f *family, h *histogram) {
	var count uint64
	var buckets []*dto.Bucket
	for i, bound := range bounds {
		count += h.buckets[i]
		buckets = append(buckets, &dto.Bucket{UpperBound: new(seconds(bound)), CumulativeCount: new(count)})
	}
	all := &dto.Histogram{Bucket: buckets, SampleCount: new(count + h.buckets[len(bounds)]), SampleSum: new(seconds(h.sum))}
	p.add(f, dto.MetricType_HISTOGRAM, &dto.Metric{Histogram: all}, nil)
}

func (p page) write(w io.Writer) error {
	for _, f := range slices.SortedFunc(maps.Keys(p), func(a, b *family) int { return cmp.Compare(a.name, b.name) }) {
		if _, err := expfmt.MetricFamilyToText(w, p[f]); err != nil {
			return err
		}
	}
	return nil
}

func seconds(ms int64) float64 { return float64(ms) / 1000 }
