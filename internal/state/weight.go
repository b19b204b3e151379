package state

// A weight measures the work of sending and applying something. It counts items, such as a shard's
// update. A job counts for several, and whatever is large counts for more.
const jobWeight, bytesPerItem = 8, 1024

// jobBytes and shardBytes are about what each takes in a snapshot, besides text of any length.
const jobBytes, shardBytes = 100, 50

// Weight is the revision's weight.
func (r *Revision) Weight() int {
	weight := 1 + len(r.Records) + r.Map.Weight()
	if r.Alerts != nil {
		weight += len(r.Alerts.Unended)
	}
	for _, report := range r.Reports {
		weight += report.Weight()
	}
	return weight
}

// Weight is the report's weight.
func (r *Report) Weight() int {
	bytes := 0
	for i := range r.Updates {
		bytes += len(r.Updates[i].Progress.Checkpoint)
	}
	return len(r.Updates) + len(r.Records) + bytes/bytesPerItem
}

// Weight is the change's weight. It may be called on nil.
func (c *Change) Weight() int {
	if c == nil {
		return 0
	}
	bytes := 0
	for i := range c.Jobs {
		bytes += c.Jobs[i].Msgsize()
	}
	for i := range c.Assign {
		bytes += len(c.Assign[i].Progress.Checkpoint)
	}
	return 1 + len(c.Admit) + len(c.Assign) + len(c.Mark) + len(c.Permit) + jobWeight*len(c.Jobs) + bytes/bytesPerItem
}

// Weight is the request's weight.
func (r *Request) Weight() int {
	weight := 1 + r.Msgsize()/bytesPerItem
	switch {
	case r.Apply != nil:
		weight += jobWeight * len(r.Apply.Specs)
	case r.Alerts != nil:
		weight += len(r.Alerts.Unended)
	case r.Restore != nil:
		weight += jobWeight * len(r.Restore.Jobs)
	}
	return weight
}

// Weight is that of a snapshot of the state.
func (s *State) Weight() int {
	weight := len(s.Jobs) + s.bytes/bytesPerItem
	for _, m := range s.Members {
		weight += m.Load / 4
	}
	return weight
}

// Bytes is about the size of a snapshot of the state.
func (s *State) Bytes() int { return s.bytes }

// bytes is the job's part of [State.Bytes].
func (j *Job) bytes() int {
	if j.Active() == nil {
		return 0
	}
	bytes := jobBytes + j.Active().Spec.Msgsize() + j.Control.Msgsize() + shardBytes*len(j.Shards)
	for _, former := range j.Former {
		bytes += former.Spec.Msgsize()
	}
	for i := range j.Shards {
		bytes += len(j.Shards[i].Progress.Checkpoint)
	}
	return bytes
}
