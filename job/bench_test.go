package job

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func BenchmarkNext(b *testing.B) {
	for _, bench := range []struct {
		name   string
		timing Timing
	}{
		{"every", Timing{Every: time.Minute}},
		{"each-second", Timing{Cron: []string{"* * * * * *"}}},
		{"daily-zoned", Timing{Cron: []string{"30 2 * * *"}, Timezone: "America/New_York"}},
		{"office-hours", Timing{Cron: []string{"*/15 9-17 * * mon-fri"}, Timezone: "Europe/Berlin"}},
		{"last-workday", Timing{Quartz: []string{"0 0 18 LW * ?"}, Timezone: "Asia/Shanghai"}},
		{"leap-day", Timing{Cron: []string{"0 0 29 2 *"}}},
	} {
		b.Run(bench.name, func(b *testing.B) {
			s := compiled(b, bench.timing)
			start := instant(b, "2027-01-01T00:00:00Z")
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				s.Next(start.Add(time.Duration(i%4096) * 7919 * time.Second))
			}
		})
	}
}

func BenchmarkSharedSchedule(b *testing.B) {
	timing := Timing{Cron: []string{"30 2 * * *"}, Timezone: "America/New_York"}
	held := compiled(b, timing)
	b.ReportAllocs()
	for b.Loop() {
		if s, _ := timing.Schedule(); s != held {
			b.Fatal("compiled again")
		}
	}
}

func smallJobs(n int) []Spec {
	specs := make([]Spec, n)
	for i := range specs {
		specs[i] = Spec{
			Name: fmt.Sprint("job-", i),
			Cron: []string{fmt.Sprintf("%d %d * * *", i%60, i%24)},
			HTTP: &HTTP{URL: fmt.Sprint("http://127.0.0.1:8080/run/", i)},
		}
	}
	return specs
}

// BenchmarkParse shows that a job costs the same in a long file as in a short one, however it is laid out.
func BenchmarkParse(b *testing.B) {
	for _, jobs := range []int{10_000, 100_000} {
		plain := string(Format(smallJobs(jobs)...))
		for _, file := range []struct{ name, text string }{
			{"plain", plain},
			{"indented", strings.ReplaceAll(plain, "\n", "\n  ")},
			{"commented", "/*\n" + string(Format(smallJobs(20)...)) + "*/\n" + plain},
		} {
			b.Run(fmt.Sprint(file.name, "/", jobs), func(b *testing.B) {
				src := []byte(file.text)
				b.ReportAllocs()
				for b.Loop() {
					if specs, err := Parse("jobs.hcl", src); len(specs) != jobs {
						b.Fatal(len(specs), err)
					}
				}
			})
		}
	}
}

func BenchmarkFormat10000(b *testing.B) {
	specs := smallJobs(10_000)
	b.ReportAllocs()
	for b.Loop() {
		Format(specs...)
	}
}
