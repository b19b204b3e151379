openapi: 3.1.0
info:
  title: Shoal
  version: "1"
  description: |
    Any agent answers for the whole cluster. A write is durable once it is acknowledged.

    `x-role` is the least role that an operation needs. A token with a prefix sees and touches only
    the jobs whose names start with it, and is refused where `x-cluster-wide` is set.
servers:
  - url: http://127.0.0.1:7648
security:
  - token: []
  - clusterKey: []
  - session: []

paths:
  /v1/health:
    get:
      operationId: health
      summary: "200 while the agent works and can write to its disk, else 503."
      security: []
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}}
        "503": {description: Not so, content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/ready:
    get:
      operationId: ready
      summary: "200 while the agent is a member, reaches a quorum and is not shutting down, else 503."
      security: []
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}}
        "503": {description: Not so, content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/openapi.yaml:
    get:
      operationId: openapi
      summary: This document.
      security: []
      responses:
        "200": {description: OK, content: {application/yaml: {}}}
        default: {$ref: "#/components/responses/Error"}
  /metrics:
    get:
      operationId: metrics
      summary: Metrics for Prometheus.
      x-role: viewer
      x-cluster-wide: true
      responses:
        "200": {description: OK, content: {text/plain: {}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/whoami:
    get:
      operationId: whoami
      summary: Who the caller is.
      x-role: viewer
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Identity"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/session:
    post:
      operationId: signIn
      summary: "Open a console session, and set its cookie."
      security: []
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/SignIn"}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Session"}}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: signOut
      summary: End the console session.
      x-role: viewer
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
  /v1/session/codes:
    post:
      operationId: signInCode
      summary: Make a code that opens one session within a minute. A session cannot.
      x-role: viewer
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/SignInCode"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/status:
    get:
      operationId: status
      summary: "The leader, the quorum, and what is wrong."
      x-role: viewer
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/overview:
    get:
      operationId: overview
      summary: "What fails, is late and fires next, and runs over time."
      x-role: viewer
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Overview"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/events:
    get:
      operationId: events
      summary: "Server-sent events, without event names. The data of each is an Event."
      x-role: viewer
      parameters:
        - {name: after, in: query, schema: {type: string}, description: "Resume after this event, as the Last-Event-ID header does."}
        - {name: job, in: query, schema: {type: string}, description: Leave out the events of other jobs.}
        - {name: types, in: query, schema: {type: string}, description: "Only these of cluster, job and run, with commas between."}
      responses:
        "200": {description: OK, content: {text/event-stream: {schema: {$ref: "#/components/schemas/Event"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/audit:
    get:
      operationId: audit
      summary: "Who made the latest 1,024 writes. Tags, joins, leaves and keys are only in the log of the agent that was asked."
      x-role: viewer
      x-cluster-wide: true
      parameters:
        - {name: target, in: query, schema: {type: string}, description: "Only writes to this job, member or token."}
        - {name: limit, in: query, schema: {type: integer}, description: "100 by default, 2000 at most."}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/AuditLog"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/members:
    get:
      operationId: members
      summary: Every member.
      x-role: viewer
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/MemberList"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/members/{name}/drain:
    parameters:
      - {name: name, in: path, required: true, schema: {type: string}}
    post:
      operationId: drain
      summary: "Move the shards off a member as their runs end, and give it no more."
      x-role: operator
      x-cluster-wide: true
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Written"}}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: undrain
      summary: Give a drained member shards again.
      x-role: operator
      x-cluster-wide: true
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Written"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/force-leave:
    post:
      operationId: forceLeave
      summary: Give up members that will not come back.
      x-role: admin
      x-cluster-wide: true
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/ForceLeaveRequest"}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/GivenUp"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/agent:
    get:
      operationId: info
      summary: This agent's settings and counters.
      x-role: viewer
      x-cluster-wide: true
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Info"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/agent/join:
    post:
      operationId: join
      summary: Join other agents.
      x-role: admin
      x-cluster-wide: true
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/JoinRequest"}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/JoinResult"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/agent/leave:
    post:
      operationId: leave
      summary: "Finish the runs, leave the cluster for good, and exit."
      x-role: admin
      x-cluster-wide: true
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Error"}
  /v1/agent/tags:
    post:
      operationId: tags
      summary: Change this agent's tags.
      x-role: admin
      x-cluster-wide: true
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/TagsRequest"}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/TagsResult"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/agent/monitor:
    get:
      operationId: monitor
      summary: Follow this agent's log.
      x-role: admin
      x-cluster-wide: true
      parameters:
        - {name: level, in: query, schema: {type: string}, description: "trace, debug, info (the default), warn or error."}
      responses:
        "200": {description: OK, content: {text/plain: {}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/agent/profile:
    get:
      operationId: profile
      summary: Profile this agent, for `go tool pprof`.
      x-role: admin
      x-cluster-wide: true
      parameters:
        - {name: kind, in: query, schema: {type: string}, description: "cpu, heap (the default) or goroutine."}
        - {name: seconds, in: query, schema: {type: integer}, description: "How long a cpu profile takes: 10 by default, and 60 at most."}
      responses:
        "200": {description: OK, content: {application/octet-stream: {}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/jobs:
    get:
      operationId: listJobs
      summary: List jobs.
      x-role: viewer
      parameters:
        - {name: search, in: query, schema: {type: string}, description: "Text in the name or description, in any case."}
        - {name: prefix, in: query, schema: {type: string}, description: The start of the name.}
        - {name: state, in: query, schema: {type: string}, description: "Only these states, with commas between."}
        - {name: node, in: query, schema: {type: string}, description: Only jobs with a shard on this member.}
        - {name: sort, in: query, schema: {type: string}, description: "name (the default), state, next_fire, last_fire or shards. A leading - reverses it."}
        - {name: offset, in: query, schema: {type: integer}, description: How many to pass over.}
        - {name: limit, in: query, schema: {type: integer}, description: "The size of the page: every job by default, 100000 at most."}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/JobList"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/jobs/{name}:
    parameters:
      - {name: name, in: path, required: true, schema: {type: string}}
    get:
      operationId: getJob
      summary: One job.
      x-role: viewer
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteJob
      summary: Delete a job. Runs in hand finish.
      x-role: admin
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Written"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/jobs/{name}/shards:
    parameters:
      - {name: name, in: path, required: true, schema: {type: string}}
    get:
      operationId: shards
      summary: A job's shards.
      x-role: viewer
      parameters:
        - {name: state, in: query, schema: {type: string}, description: "Only these states, with commas between."}
        - {name: node, in: query, schema: {type: string}, description: Only shards on this member.}
        - {name: offset, in: query, schema: {type: integer}, description: How many to pass over.}
        - {name: limit, in: query, schema: {type: integer}, description: "The size of the page: 100 by default, 100000 at most."}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/ShardList"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/jobs/{name}/grid:
    parameters:
      - {name: name, in: path, required: true, schema: {type: string}}
    get:
      operationId: grid
      summary: The owner and state of every shard.
      x-role: viewer
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Grid"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/jobs/{name}/graph:
    parameters:
      - {name: name, in: path, required: true, schema: {type: string}}
    get:
      operationId: graph
      summary: The jobs linked to this one.
      x-role: viewer
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Graph"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/jobs/{name}/versions:
    parameters:
      - {name: name, in: path, required: true, schema: {type: string}}
    get:
      operationId: versions
      summary: The kept versions of a job.
      x-role: viewer
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/VersionList"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/jobs/{name}/revert:
    parameters:
      - {name: name, in: path, required: true, schema: {type: string}}
    post:
      operationId: revert
      summary: Apply an old version anew.
      x-role: admin
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/RevertRequest"}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Applied"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/jobs/{name}/pause:
    parameters:
      - {name: name, in: path, required: true, schema: {type: string}}
    post:
      operationId: pause
      summary: Pause a job or some shards. Runs in hand finish.
      x-role: operator
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/PauseRequest"}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Written"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/jobs/{name}/resume:
    parameters:
      - {name: name, in: path, required: true, schema: {type: string}}
    post:
      operationId: resume
      summary: Resume a job or some shards.
      x-role: operator
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/PauseRequest"}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Written"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/jobs/{name}/trigger:
    parameters:
      - {name: name, in: path, required: true, schema: {type: string}}
    post:
      operationId: trigger
      summary: Fire a job now.
      x-role: operator
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/TriggerRequest"}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Fire"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/jobs/{name}/backfill:
    parameters:
      - {name: name, in: path, required: true, schema: {type: string}}
    post:
      operationId: backfill
      summary: Run the fires of a range of dates.
      x-role: operator
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/BackfillRequest"}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/FireList"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/jobs/{name}/cancel:
    parameters:
      - {name: name, in: path, required: true, schema: {type: string}}
    post:
      operationId: cancel
      summary: Stop runs.
      x-role: operator
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/CancelRequest"}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Written"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/jobs/{name}/fires/{fire}:
    parameters:
      - {name: name, in: path, required: true, schema: {type: string}}
      - {name: fire, in: path, required: true, schema: {type: string}}
    get:
      operationId: fire
      summary: How far a fire has come.
      x-role: viewer
      parameters:
        - {name: wait, in: query, schema: {type: string}, description: "Wait this long, such as 30s and 1m at most, for it to be done."}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/FireStatus"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/jobs/{name}/logs:
    parameters:
      - {name: name, in: path, required: true, schema: {type: string}}
    get:
      operationId: logs
      summary: "Output, as one LogChunk per line; by default of every shard of the latest fire."
      x-role: viewer
      parameters:
        - {name: run, in: query, schema: {type: string}, description: Only the run with this ID.}
        - {name: fire, in: query, schema: {type: string}, description: This fire instead of the latest.}
        - {name: shard, in: query, schema: {type: integer}, description: Only this shard.}
        - {name: follow, in: query, schema: {type: boolean}, description: Go on until the runs end.}
      responses:
        "200": {description: OK, content: {application/x-ndjson: {schema: {$ref: "#/components/schemas/LogChunk"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/history:
    get:
      operationId: history
      summary: "Run records, newest first."
      x-role: viewer
      parameters:
        - {name: job, in: query, schema: {type: string}, description: Only this job.}
        - {name: shard, in: query, schema: {type: integer}, description: Only this shard.}
        - {name: node, in: query, schema: {type: string}, description: Only runs whose last attempt was on this member.}
        - {name: outcome, in: query, schema: {type: string}, description: "Only these outcomes, with commas between."}
        - {name: fire, in: query, schema: {type: string}, description: "Only this fire. A scheduled fire's ID also finds its reruns and backfills."}
        - {name: since, in: query, schema: {type: string, format: date-time}, description: Only runs that ended at or after this time.}
        - {name: until, in: query, schema: {type: string, format: date-time}, description: Only runs that ended before this time.}
        - {name: cursor, in: query, schema: {type: string}, description: The `next` of the page before.}
        - {name: limit, in: query, schema: {type: integer}, description: "50 by default, 1000 at most."}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/History"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/export:
    get:
      operationId: export
      summary: Jobs as HCL; by default all.
      x-role: viewer
      parameters:
        - {name: job, in: query, schema: {type: array, items: {type: string}}, description: Only these jobs.}
        - {name: prefix, in: query, schema: {type: string}, description: The start of the name.}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Export"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/validate:
    post:
      operationId: validate
      summary: "Check jobs and list their coming fires. A wrong file gets 200, with diagnostics."
      x-role: viewer
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/ApplyRequest"}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Validation"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/plan:
    post:
      operationId: plan
      summary: "Say what an apply would do. A wrong file gets 400, with diagnostics."
      x-role: viewer
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/ApplyRequest"}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Plan"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/apply:
    post:
      operationId: apply
      summary: "Create, update and prune jobs. A job that has changed meanwhile gets 409."
      x-role: admin
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/ApplyRequest"}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Applied"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/tokens:
    get:
      operationId: listTokens
      summary: Every token.
      x-role: admin
      x-cluster-wide: true
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/TokenList"}}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: createToken
      summary: Make a token.
      x-role: admin
      x-cluster-wide: true
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/TokenRequest"}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/NewToken"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/tokens/{name}:
    parameters:
      - {name: name, in: path, required: true, schema: {type: string}}
    delete:
      operationId: revokeToken
      summary: "Revoke a token, and end its sessions and streams."
      x-role: admin
      x-cluster-wide: true
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Written"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/keys:
    get:
      operationId: listKeys
      summary: Which members hold which cluster keys.
      x-role: admin
      x-cluster-wide: true
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Keyring"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/keys/install:
    post:
      operationId: installKey
      summary: Have every member accept a key.
      x-role: admin
      x-cluster-wide: true
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/KeyRequest"}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Keyring"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/keys/use:
    post:
      operationId: useKey
      summary: Have every member use a key that all accept.
      x-role: admin
      x-cluster-wide: true
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/KeyRequest"}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Keyring"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/keys/remove:
    post:
      operationId: removeKey
      summary: Have every member forget a key that none uses.
      x-role: admin
      x-cluster-wide: true
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/KeyRequest"}}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Keyring"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/snapshot:
    get:
      operationId: saveSnapshot
      summary: "A snapshot of jobs, checkpoints and tokens."
      x-role: admin
      x-cluster-wide: true
      parameters:
        - {name: stale, in: query, schema: {type: boolean}, description: "Take it without a quorum, though it may lack the latest writes."}
      responses:
        "200": {description: OK, content: {application/octet-stream: {}}}
        default: {$ref: "#/components/responses/Error"}
    put:
      operationId: restoreSnapshot
      summary: Restore a snapshot into a cluster that has no jobs.
      x-role: admin
      x-cluster-wide: true
      requestBody:
        content: {application/octet-stream: {}}
      responses:
        "200": {description: OK, content: {application/json: {schema: {$ref: "#/components/schemas/Restored"}}}}
        default: {$ref: "#/components/responses/Error"}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: "Over TLS, or over plain HTTP from loopback."}
    clusterKey: {type: mutualTLS, description: A certificate derived from the cluster key. It is admin.}
    session:
      type: apiKey
      in: cookie
      name: shoal_session
      description: The console's cookie, whose name ends in the port. Every request also needs the Shoal-CSRF header.
  responses:
    Error:
      description: The request failed.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
  schemas:
    Spec:
      description: A job's definition. The keys follow those of a job file; `POST /v1/validate` checks one.
      type: object
      required: [name]
      properties:
        name: {type: string}
      additionalProperties: true
    Info:
      description: One agent's settings and counters, by section and key.
      type: object
      additionalProperties: {type: object, additionalProperties: {type: string}}
    Error:
      description: Error is the body of a failed request.
      type: object
      required: [error]
      properties:
        error: {type: string, description: "`error` names the cause and, where there is one, the way out."}
        diagnostics:
          {type: array, items: {$ref: "#/components/schemas/Diagnostic"},
          description: "`diagnostics` say what is wrong with job files."}
    Diagnostic:
      description: Diagnostic is one thing wrong with a job file. Lines and columns count from 1.
      type: object
      required: [severity, summary]
      properties:
        severity: {type: string, description: "`severity` is error or warning."}
        summary: {type: string}
        detail: {type: string}
        file: {type: string}
        line: {type: integer}
        column: {type: integer}
        end_line: {type: integer}
        end_column: {type: integer}
    Status:
      description: Status is the cluster as one agent sees it. An agent answers even without a quorum.
      type: object
      required: [node, cluster, leader, quorum, revision, voters, alive, members, jobs, shards, problems, time]
      properties:
        node: {type: string, description: "`node` is the agent that answered."}
        cluster: {type: string}
        leader: {type: string, description: "`leader` is empty while there is none."}
        quorum: {type: boolean}
        revision: {type: integer}
        voters: {type: array, items: {type: string}}
        alive: {type: integer, description: "`alive` counts the `members` that gossip hears from."}
        members: {type: integer}
        jobs: {type: integer}
        shards: {type: integer}
        problems:
          {type: array, items: {$ref: "#/components/schemas/Problem"},
          description: "`problems` say why something does not run, gravest first."}
        time: {type: string, format: date-time, description: "`time` is the agent's clock."}
    Problem:
      description: Problem is something that needs an operator.
      type: object
      required: [severity, code, message, remedy]
      properties:
        severity: {type: string, description: "`severity` is critical if work has stopped, else warning."}
        code: {type: string, description: "`code` names the kind of problem, for programs."}
        message: {type: string}
        remedy: {type: string, description: "`remedy` says what to do."}
        node: {type: string}
        job: {type: string}
    MemberList:
      description: "MemberList holds every member, by name."
      type: object
      required: [members]
      properties:
        members: {type: array, items: {$ref: "#/components/schemas/Member"}}
    Member:
      description: Member is one agent.
      type: object
      required: [name, addr, port, status, tags, leader, voter, witness, slots, running, shards, clock_skew_ms, drained, drivers, handlers]
      properties:
        name: {type: string}
        addr: {type: string, description: "`addr` is the gossip address, with its port."}
        port: {type: integer}
        status: {type: string, description: "`status` is alive, leaving, left or failed."}
        tags: {type: object, additionalProperties: {type: string}}
        leader: {type: boolean}
        voter: {type: boolean}
        witness: {type: boolean}
        slots: {type: integer, description: "`slots` is the most runs that it takes at once."}
        running: {type: integer}
        shards: {type: integer, description: "`shards` counts the shards that it owns."}
        clock_skew_ms: {type: integer, description: "`clock_skew_ms` is how far its clock is ahead of the answering agent's."}
        drained: {type: boolean, description: "`drained` is set from `shoal drain` until its reverse."}
        hold: {type: string, description: "`hold` says why it gets no shards, if it gets none: a drain, a bad clock or a bad disk."}
        drivers: {type: array, items: {type: string}}
        handlers: {type: array, items: {type: string}}
        version: {type: string}
    Health:
      description: Health answers the probes.
      type: object
      required: [ok]
      properties:
        ok: {type: boolean}
        reason: {type: string, description: "`reason` says why not."}
    JoinRequest:
      description: JoinRequest asks an agent to join the agents at some gossip addresses.
      type: object
      required: [addrs]
      properties:
        addrs: {type: array, items: {type: string}}
    JoinResult:
      description: JoinResult counts the addresses that answered.
      type: object
      required: [joined]
      properties:
        joined: {type: integer}
    ForceLeaveRequest:
      description: ForceLeaveRequest gives up members that will not come back.
      type: object
      properties:
        names:
          {type: array, items: {type: string},
          description: "`names` may be left out with `lost_quorum`, and is then every voter that is missing."}
        prune: {type: boolean, description: "`prune` also drops them from the list of members at once."}
        lost_quorum:
          {type: boolean,
          description: "`lost_quorum` is the operator's word that they are stopped for good, and took the quorum with them."}
    GivenUp:
      description: GivenUp names the members that were given up.
      type: object
      required: [names]
      properties:
        names: {type: array, items: {type: string}}
    TagsRequest:
      description: TagsRequest changes the tags of the agent that gets it.
      type: object
      properties:
        set: {type: object, additionalProperties: {type: string}}
        delete: {type: array, items: {type: string}}
    TagsResult:
      description: TagsResult holds an agent's tags.
      type: object
      required: [tags]
      properties:
        tags: {type: object, additionalProperties: {type: string}}
    Written:
      description: "Written acknowledges a write, which is durable by then."
      type: object
      required: [revision]
      properties:
        revision: {type: integer}
    Restored:
      description: Restored says what a snapshot held.
      type: object
      required: [jobs, tokens]
      properties:
        jobs: {type: integer}
        tokens: {type: integer}
    AuditLog:
      description: "AuditLog lists the latest writes, newest first."
      type: object
      required: [entries]
      properties:
        entries: {type: array, items: {$ref: "#/components/schemas/AuditEntry"}}
    AuditEntry:
      description: AuditEntry says who wrote what.
      type: object
      required: [time, revision, author, action]
      properties:
        time: {type: string, format: date-time}
        revision: {type: integer}
        author: {type: string}
        action: {type: string, description: "`action` is the kind of write, such as apply, pause or drain."}
        target: {type: string, description: "`target` is the job, member or token that it was done to."}
        detail: {type: string}
    Event:
      description: Event is one change in the cluster.
      type: object
      required: [id, type, time]
      properties:
        id: {type: string, description: "`id` resumes the stream after this event, as Last-Event-ID or the `after` parameter."}
        type:
          {type: string,
          description: "`type` is one of: hello, which opens a stream; reset, when events were missed and all must be read afresh; cluster, for a change of leader, quorum or members; job, for a change to a job or to the owners of its shards, or without a job to many; and run, for a run that has ended."}
        time: {type: string, format: date-time}
        job: {type: string}
        run: {$ref: "#/components/schemas/Run"}
    Identity:
      description: Identity is who a caller is.
      type: object
      required: [name, role]
      properties:
        name: {type: string, description: "`name` is the token's. For the cluster key it is like \"alice@laptop (key)\"."}
        role: {type: string, enum: [viewer, operator, admin]}
        prefix:
          {type: string,
          description: "`prefix` limits the caller to jobs whose names start with it, and bars it from managing the cluster."}
    Token:
      description: Token describes a token. Its secret is stored only as a hash.
      type: object
      required: [name, role, created, created_by]
      properties:
        name: {type: string}
        role: {type: string, enum: [viewer, operator, admin]}
        prefix:
          {type: string,
          description: "`prefix` limits the caller to jobs whose names start with it, and bars it from managing the cluster."}
        created: {type: string, format: date-time}
        created_by: {type: string}
        expires: {type: string, format: date-time}
    TokenList:
      description: "TokenList holds every token, by name."
      type: object
      required: [tokens]
      properties:
        tokens: {type: array, items: {$ref: "#/components/schemas/Token"}}
    TokenRequest:
      description: TokenRequest asks for a new token.
      type: object
      required: [name, role]
      properties:
        name: {type: string}
        role: {type: string, enum: [viewer, operator, admin]}
        prefix:
          {type: string,
          description: "`prefix` limits the caller to jobs whose names start with it, and bars it from managing the cluster."}
        expires: {type: string, format: date-time}
    NewToken:
      description: "NewToken is a token with its secret, which is shown only once."
      type: object
      required: [name, role, created, created_by, secret]
      properties:
        name: {type: string}
        role: {type: string, enum: [viewer, operator, admin]}
        prefix:
          {type: string,
          description: "`prefix` limits the caller to jobs whose names start with it, and bars it from managing the cluster."}
        created: {type: string, format: date-time}
        created_by: {type: string}
        expires: {type: string, format: date-time}
        secret: {type: string}
    KeyRequest:
      description: KeyRequest names a cluster key.
      type: object
      required: [fingerprint]
      properties:
        fingerprint: {type: string}
        sealed:
          {type: string, contentEncoding: base64,
          description: "`sealed` is needed to install a key. It is the key, encrypted with a present one."}
    Keyring:
      description: Keyring says which members hold which cluster keys.
      type: object
      required: [keys, members]
      properties:
        keys: {type: array, items: {$ref: "#/components/schemas/Key"}}
        members: {type: integer, description: "`members` counts the members that were asked."}
        failures: {type: object, additionalProperties: {type: string}, description: "`failures` says, by member, why it did not answer."}
    Key:
      description: "Key is one cluster key, known by its fingerprint."
      type: object
      required: [fingerprint, installed, primary]
      properties:
        fingerprint: {type: string}
        installed:
          {type: array, items: {type: string},
          description: "`installed` lists the members that accept it, and `primary` those that use it."}
        primary: {type: array, items: {type: string}}
    SignIn:
      description: "SignIn opens a console session, with a token or a one-time code."
      type: object
      properties:
        token: {type: string}
        code: {type: string}
    Session:
      description: Session is an open console session. Its ID is in an HttpOnly cookie.
      type: object
      required: [name, role, csrf, expires]
      properties:
        name: {type: string, description: "`name` is the token's. For the cluster key it is like \"alice@laptop (key)\"."}
        role: {type: string, enum: [viewer, operator, admin]}
        prefix:
          {type: string,
          description: "`prefix` limits the caller to jobs whose names start with it, and bars it from managing the cluster."}
        csrf:
          {type: string,
          description: "`csrf` goes in the Shoal-CSRF header of every request. It is told only once, since browsers show cookies to every port of a host: keep it in local storage."}
        expires: {type: string, format: date-time}
    SignInCode:
      description: "SignInCode opens one session, as the caller that asked for it, on the agent that made it."
      type: object
      required: [code, expires]
      properties:
        code: {type: string}
        expires: {type: string, format: date-time}
    JobList:
      description: JobList is a page of jobs.
      type: object
      required: [jobs, total]
      properties:
        jobs: {type: array, items: {$ref: "#/components/schemas/JobSummary"}}
        total: {type: integer, description: "`total` counts the jobs that match, on all pages."}
    JobSummary:
      description: JobSummary is a job's line in a list.
      type: object
      required: [name, shards, paused, state, next_fire, version]
      properties:
        name: {type: string}
        description: {type: string}
        schedule: {type: string, description: "`schedule` is its timing in a few words; empty for a job that runs on demand."}
        timezone: {type: string}
        shards: {type: integer}
        paused: {type: boolean}
        state:
          {type: string,
          description: "`state` is the first of these that holds: paused, blocked (a shard has no agent to go to), failing (a shard's last run failed or was lost), late, running, scheduled, finished (no fire is left) and idle (it runs on demand)."}
        reason: {type: string, description: "`reason` explains a job that is blocked, failing or late."}
        next_fire: {type: [string, "null"], format: date-time, description: "`next_fire` is null if none is planned."}
        last_fire:
          {type: string, format: date-time,
          description: "`last_fire` is the latest fire that a shard has settled, and `last_outcome` the worst last outcome of any."}
        last_outcome: {type: string}
        version: {type: integer}
    Job:
      description: "Job is one job in full, but for its shards."
      type: object
      required: [name, shards, paused, state, next_fire, version, spec, updated, updated_by, fires, queue, upstreams, downstreams]
      properties:
        name: {type: string}
        description: {type: string}
        schedule: {type: string, description: "`schedule` is its timing in a few words; empty for a job that runs on demand."}
        timezone: {type: string}
        shards: {type: integer}
        paused: {type: boolean}
        state:
          {type: string,
          description: "`state` is the first of these that holds: paused, blocked (a shard has no agent to go to), failing (a shard's last run failed or was lost), late, running, scheduled, finished (no fire is left) and idle (it runs on demand)."}
        reason: {type: string, description: "`reason` explains a job that is blocked, failing or late."}
        next_fire: {type: [string, "null"], format: date-time, description: "`next_fire` is null if none is planned."}
        last_fire:
          {type: string, format: date-time,
          description: "`last_fire` is the latest fire that a shard has settled, and `last_outcome` the worst last outcome of any."}
        last_outcome: {type: string}
        version: {type: integer}
        spec: {$ref: "#/components/schemas/Spec"}
        updated: {type: string, format: date-time}
        updated_by: {type: string}
        fires: {type: array, items: {type: string, format: date-time}, description: "`fires` lists the next few scheduled fires."}
        queue:
          {type: array, items: {$ref: "#/components/schemas/Fire"},
          description: "`queue` lists the triggers, backfills and workflow fires that have not ended, oldest first."}
        upstreams: {type: array, items: {type: string}}
        downstreams: {type: array, items: {type: string}}
    ShardList:
      description: ShardList is a page of a job's shards.
      type: object
      required: [name, shards, total, states]
      properties:
        name: {type: string}
        shards: {type: array, items: {$ref: "#/components/schemas/Shard"}}
        total: {type: integer, description: "`total` counts the shards that match, on all pages."}
        states: {type: object, additionalProperties: {type: integer}, description: "`states` counts all of the job's shards by state."}
    Shard:
      description: Shard is one shard of a job.
      type: object
      required: [shard, owner, state]
      properties:
        shard: {type: integer}
        param: {type: string}
        owner: {type: string, description: "`owner` is empty while it has none."}
        state:
          {type: string,
          description: "`state` is running, retrying, waiting, moving, unowned, paused, failed (idle after a failure) or idle."}
        reason: {type: string, description: "`reason` says why it waits, if it does."}
        paused: {type: boolean}
        fence: {type: integer}
        current: {$ref: "#/components/schemas/Run", description: "`current` is the run in hand, and `last` the latest one that ended."}
        last: {$ref: "#/components/schemas/Run"}
        checkpoint: {type: string}
        next_fire: {type: string, format: date-time}
    Grid:
      description: "Grid is every shard of a job in little space: shard i is on `nodes[owner[i]]`, in `states[state[i]]`."
      type: object
      required: [nodes, states, owner, state]
      properties:
        nodes: {type: array, items: {type: string}, description: "`nodes` starts with \"\", which stands for no owner."}
        states: {type: array, items: {type: string}}
        owner: {type: array, items: {type: integer}}
        state: {type: array, items: {type: integer}}
    Graph:
      description: "Graph holds a job and the nearest of those that are linked to it by depends_on, 1,000 at most."
      type: object
      required: [jobs, edges]
      properties:
        jobs: {type: array, items: {$ref: "#/components/schemas/JobSummary"}}
        edges: {type: array, items: {$ref: "#/components/schemas/Edge"}}
    Edge:
      description: Edge says that `to` depends on `from`.
      type: object
      required: [from, to]
      properties:
        from: {type: string}
        to: {type: string}
    VersionList:
      description: "VersionList holds the kept versions of a job, newest first."
      type: object
      required: [versions]
      properties:
        versions: {type: array, items: {$ref: "#/components/schemas/Version"}}
    Version:
      description: Version is a job as it was once applied.
      type: object
      required: [version, time, author, hcl]
      properties:
        version: {type: integer}
        time: {type: string, format: date-time}
        author: {type: string}
        hcl: {type: string}
        diff: {type: string, description: "`diff` leads here from the version before, if that is kept."}
    Export:
      description: Export holds jobs as a file that applies unchanged.
      type: object
      required: [hcl, versions]
      properties:
        hcl: {type: string}
        versions:
          {type: object, additionalProperties: {type: integer},
          description: "`versions` gives each job's version, for the `expect` of an ApplyRequest."}
    ApplyRequest:
      description: "ApplyRequest defines jobs, as specs or as job files. All of it is applied, or none."
      type: object
      properties:
        jobs: {type: array, items: {$ref: "#/components/schemas/Spec"}}
        files: {type: array, items: {$ref: "#/components/schemas/File"}}
        prune: {type: boolean, description: "`prune` deletes the other jobs whose names start with `prefix`."}
        prefix: {type: string}
        expect:
          {type: object, additionalProperties: {type: integer},
          description: "`expect` refuses the request unless these jobs have these versions; 0 is \"does not exist\"."}
        check:
          {type: string,
          description: "`check` refuses the request unless the jobs that it touches are as the Plan with this `check` saw them."}
    File:
      description: File is a job file.
      type: object
      required: [name, hcl]
      properties:
        name: {type: string}
        hcl: {type: string}
    Validation:
      description: Validation says whether jobs are well formed. It does not look at the cluster.
      type: object
      required: [valid, diagnostics, jobs]
      properties:
        valid: {type: boolean}
        diagnostics: {type: array, items: {$ref: "#/components/schemas/Diagnostic"}}
        jobs: {type: array, items: {$ref: "#/components/schemas/Preview"}}
    Preview:
      description: Preview lists a job's coming fires.
      type: object
      required: [name, timezone, fires]
      properties:
        name: {type: string}
        timezone: {type: string}
        fires: {type: array, items: {type: string, format: date-time}}
    Plan:
      description: Plan says what an ApplyRequest would do.
      type: object
      required: [changes, check]
      properties:
        changes: {type: array, items: {$ref: "#/components/schemas/PlannedChange"}}
        check: {type: string, description: "`check` stands for the versions that the plan saw."}
    Change:
      description: Change is what a write does to one job.
      type: object
      required: [name, action, version]
      properties:
        name: {type: string}
        action: {type: string, description: "`action` is create, update, delete or unchanged."}
        version:
          {type: integer,
          description: "`version` is the job's version: in a plan the present one, and after a write the new one."}
    PlannedChange:
      description: PlannedChange is a Change with its consequences.
      type: object
      required: [name, action, version]
      properties:
        name: {type: string}
        action: {type: string, description: "`action` is create, update, delete or unchanged."}
        version:
          {type: integer,
          description: "`version` is the job's version: in a plan the present one, and after a write the new one."}
        diff:
          {type: string,
          description: "`diff` compares the job's HCL. Each line starts with \"+\", \"-\", \" \" or, between hunks, \"@@\"."}
        timezone: {type: string}
        fires: {type: array, items: {type: string, format: date-time}}
        moves:
          {type: array, items: {$ref: "#/components/schemas/Move"},
          description: "`moves` lists the first hundred of the `moved` shards that would get another owner."}
        moved: {type: integer}
        warnings: {type: array, items: {type: string}}
    Move:
      description: Move is a shard's change of owner. An empty name is no owner.
      type: object
      required: [shard, from, to]
      properties:
        shard: {type: integer}
        from: {type: string}
        to: {type: string}
    Applied:
      description: Applied says what an apply or a revert did.
      type: object
      required: [revision, changes]
      properties:
        revision: {type: integer}
        changes: {type: array, items: {$ref: "#/components/schemas/Change"}}
    RevertRequest:
      description: RevertRequest applies an old version anew.
      type: object
      properties:
        version: {type: integer, description: "`version` is by default the one before the present."}
    PauseRequest:
      description: "PauseRequest pauses or resumes some shards or, without any, the job."
      type: object
      properties:
        shards: {type: array, items: {type: integer}}
    TriggerRequest:
      description: "TriggerRequest fires a job now, even a paused one."
      type: object
      properties:
        param: {type: string, description: "`param` stands in for the job's parameter."}
        shards:
          {type: array, items: {type: integer},
          description: "`shards` limits the fire to these shards, and `failed` to those whose last run failed or was lost; it then has the time and, by default, the parameter of the latest fire that failed."}
        failed: {type: boolean}
    BackfillRequest:
      description: "BackfillRequest runs the fires that a job's schedule has from one time to another, both included."
      type: object
      required: [from]
      properties:
        from: {type: string, format: date-time}
        to: {type: string, format: date-time, description: "`to` is now at the latest, and by default."}
        param: {type: string}
        shards: {type: array, items: {type: integer}}
        dry_run: {type: boolean, description: "`dry_run` only lists the fires."}
    FireList:
      description: "FireList holds the fires of a backfill, in order."
      type: object
      required: [fires]
      properties:
        fires: {type: array, items: {$ref: "#/components/schemas/Fire"}}
    Fire:
      description: Fire is one due time of a job.
      type: object
      required: [id, job, time]
      properties:
        id: {type: string, description: "`id` names the fire within its job. It is the middle part of its runs' IDs."}
        job: {type: string}
        time: {type: string, format: date-time}
        shards: {type: array, items: {type: integer}, description: "`shards` lists the shards that it runs, unless it runs all."}
    FireStatus:
      description: FireStatus says how far a fire has come.
      type: object
      required: [id, job, time, done, ended, total, outcomes, failures]
      properties:
        id: {type: string, description: "`id` names the fire within its job. It is the middle part of its runs' IDs."}
        job: {type: string}
        time: {type: string, format: date-time}
        shards: {type: array, items: {type: integer}, description: "`shards` lists the shards that it runs, unless it runs all."}
        done: {type: boolean}
        outcome: {type: string, description: "`outcome` is set once it is done: succeeded only if every run did."}
        ended: {type: integer, description: "`ended` counts the shards, out of `total`, whose runs have ended."}
        total: {type: integer}
        outcomes:
          {type: object, additionalProperties: {type: integer},
          description: "`outcomes` counts the runs that have ended, hooks included."}
        failures:
          {type: array, items: {$ref: "#/components/schemas/Run"},
          description: "`failures` lists the first hundred runs that did not succeed."}
        reason: {type: string, description: "`reason` says why it waits, if it does."}
    CancelRequest:
      description: "CancelRequest stops a job's current runs, or only those of one fire or some shards."
      type: object
      properties:
        fire: {type: string}
        shards: {type: array, items: {type: integer}}
    History:
      description: "History is a page of run records, newest first."
      type: object
      required: [runs]
      properties:
        runs: {type: array, items: {$ref: "#/components/schemas/Run"}}
        next: {type: string, description: "`next` is the cursor of the next page, if there is one."}
    Run:
      description: "Run is one shard of one fire, or a range of skipped ones. Its own fields describe the last attempt."
      type: object
      required: [run_id, job, step, shard, fire, fire_time, attempt, node, outcome, exit_code, recovered]
      properties:
        run_id: {type: string}
        job: {type: string}
        step: {type: string, description: "`step` is main, before or after."}
        shard: {type: integer}
        fire: {type: string}
        fire_time: {type: string, format: date-time}
        ordered: {type: boolean, description: "`ordered` marks a trigger, a backfill or a workflow's fire."}
        attempt: {type: integer}
        node: {type: string}
        started: {type: string, format: date-time}
        ended: {type: string, format: date-time}
        outcome:
          {type: string,
          description: "`outcome` is succeeded, failed, cancelled, skipped or lost; moved for an earlier attempt that went on elsewhere; and empty while it runs."}
        exit_code: {type: integer, description: "`exit_code` is a process's exit code or a response's status; -1 if there was none."}
        timed_out: {type: boolean}
        reason: {type: string}
        recovered: {type: boolean, description: "`recovered` marks a run that may have started before, on an agent that was lost."}
        earlier:
          {type: array, items: {$ref: "#/components/schemas/Attempt"},
          description: "`earlier` holds the latest attempts before the last, oldest first."}
        through:
          {type: string, format: date-time,
          description: "`through` and `count` describe a range of skipped fires. A negative count means \"at least\"."}
        count: {type: integer}
        missed: {type: boolean, description: "`missed` marks a skip that lateness caused."}
        processed: {type: integer, description: "`processed` and `rejected` count a dataflow's items that succeeded and that failed."}
        rejected: {type: integer}
        output: {type: string, description: "`output` is the end of what a failed run printed."}
    Attempt:
      description: Attempt is one start of a run.
      type: object
      required: [attempt, node, outcome, exit_code]
      properties:
        attempt: {type: integer}
        node: {type: string}
        started: {type: string, format: date-time}
        ended: {type: string, format: date-time}
        outcome:
          {type: string,
          description: "`outcome` is succeeded, failed, cancelled, skipped or lost; moved for an earlier attempt that went on elsewhere; and empty while it runs."}
        exit_code: {type: integer, description: "`exit_code` is a process's exit code or a response's status; -1 if there was none."}
        timed_out: {type: boolean}
        reason: {type: string}
    LogChunk:
      description: LogChunk is a piece of a run's output. The logs endpoint sends one per line of JSON.
      type: object
      required: [run_id, step, shard, node]
      properties:
        run_id: {type: string}
        step: {type: string}
        shard: {type: integer}
        node: {type: string}
        text: {type: string}
        note: {type: string, description: "`note` is the agent's remark, such as which attempt follows or why output is missing."}
    Overview:
      description: "Overview is what needs a look now, and how the last while went."
      type: object
      required: [states, failing, late, blocked, next, series, step_seconds]
      properties:
        states: {type: object, additionalProperties: {type: integer}, description: "`states` counts the jobs by state."}
        failing:
          {type: array, items: {$ref: "#/components/schemas/JobSummary"},
          description: "`failing`, `late`, `blocked` and `next` (to fire) hold up to twenty jobs each."}
        late: {type: array, items: {$ref: "#/components/schemas/JobSummary"}}
        blocked: {type: array, items: {$ref: "#/components/schemas/JobSummary"}}
        next: {type: array, items: {$ref: "#/components/schemas/JobSummary"}}
        series:
          {type: array, items: {$ref: "#/components/schemas/Bucket"},
          description: "`series` covers the last hour, with one bucket per step, oldest first. It is empty for a token with a prefix."}
        step_seconds: {type: integer}
    Bucket:
      description: Bucket sums up the runs that ended in one step of time.
      type: object
      required: [time, succeeded, failed, cancelled, skipped, lost, late_p50_ms, late_p99_ms]
      properties:
        time: {type: string, format: date-time}
        succeeded: {type: integer}
        failed: {type: integer}
        cancelled: {type: integer}
        skipped: {type: integer}
        lost: {type: integer}
        late_p50_ms:
          {type: number,
          description: "`late_p50_ms` and `late_p99_ms` say how long after their fire times scheduled runs started."}
        late_p99_ms: {type: number}
