openapi: 3.1.0
info:
  title: Sonde
  version: "1"
  description: >
    Jobs and nodes of a cluster, live and in the past. Times are seconds since the epoch, and what
    was not measured is null. docs/api.md has the conventions. The pages are at /, which
    loads /app.js and /app.css.
security: [{token: []}, {session: []}, {munge: []}]
paths:
  /healthz:
    get:
      summary: Whether the server can store
      security: []
      responses: {"200": {description: It can}, "503": {description: Its last write failed}}
  /metrics:
    get:
      summary: Prometheus text for the running jobs that the caller may see, nodes and the server
      responses: {"200": {description: The metrics}}
  /login:
    get:
      summary: The link that the server prints; sets the cookie and leads to the page
      security: []
      parameters: [{name: key, in: query, required: true, schema: {type: string}}]
      responses: {"303": {description: Logged in}, default: &failure {$ref: "#/components/responses/Failure"}}
  /api/v1/openapi.yaml:
    get:
      summary: This description
      security: []
      responses: {"200": {description: YAML}}
  /api/v1/login:
    post:
      summary: Sets the session cookie, given a user and password or a token. Needs Sonde-Page 1
      security: []
      requestBody:
        content:
          application/json:
            schema: {properties: {user: &text {type: string}, password: *text, token: *text}}
      responses:
        "200": &user {description: The user, content: {application/json: {schema: {$ref: "#/components/schemas/User"}}}}
        default: *failure
  /api/v1/logout:
    post: {summary: Ends the session, responses: &done {"200": {description: Done}, default: *failure}}
  /api/v1/session:
    get: {summary: "The caller's `user` and `role`, which are null without a credential", security: [], responses: *done}
  /api/v1/me:
    get: {summary: Who the caller is, responses: {"200": *user, default: *failure}}
  /api/v1/users:
    get:
      summary: The users who have a password or a role, as `users` of user, role and password (administrators)
      parameters: [&limit {$ref: "#/components/parameters/limit"}, &offset {$ref: "#/components/parameters/offset"}]
      responses: *done
  /api/v1/users/{user}:
    parameters: [{name: user, in: path, required: true, schema: *text}]
    put:
      summary: Makes or changes a user (administrators), or one's own password, given the old one
      requestBody:
        content:
          application/json:
            schema: {properties: {password: {type: string, minLength: 8}, old_password: *text, role: &role {enum: [user, agent, admin]}}}
      responses: {"200": *user, default: *failure}
    delete: {summary: Removes a user with their tokens and sessions (administrators), responses: *done}
  /api/v1/tokens:
    get:
      summary: One's tokens, or all for an administrator, as `tokens` of id, user, role, label, created and expires
      parameters: [*limit, *offset]
      responses: *done
    post:
      summary: Makes a token, shown once as `token`. Only administrators may name another user or role
      requestBody:
        content:
          application/json:
            schema: {properties: {user: *text, role: *role, label: *text, seconds: &number {type: number}}}
      responses: *done
  /api/v1/tokens/{id}:
    parameters: [&id {name: id, in: path, required: true, schema: *text}]
    delete: {summary: Revokes a token, responses: *done}
  /api/v1/settings:
    get: {summary: "The agents' `interval` in seconds, or null", responses: *done}
    put:
      summary: Sets the agents' interval (administrators)
      requestBody: {content: {application/json: {schema: {properties: {interval: &measured {type: [number, "null"]}}}}}}
      responses: *done
  /api/v1/frames:
    post:
      summary: Stores frames; docs/api.md has the headers
      requestBody: {content: {application/octet-stream: {}}}
      responses: *done
  /api/v1/scheduler:
    post:
      summary: Stores a scheduler's records (agents); docs/api.md has the fields
      requestBody: {content: {application/json: {}}}
      responses: *done
  /api/v1/counters:
    get:
      summary: >
        The counters, as `counters` of name, title, scope (job or node), unit (cores, bytes, count,
        share or bytes/s) and total. One with `total` true is a sum in `metrics`, and a rate a second
        in `now` and in series; any other is a mean
      responses: *done
  /api/v1/jobs:
    get:
      summary: >
        Without a range, the running jobs and the last 1,000 to end. With one, the jobs that ran in
        it, with `metrics` over that range
      parameters:
        - {name: q, in: query, schema: *text, description: "Words that the id, name, user, queue, command or hosts must all hold"}
        - {name: state, in: query, schema: &state {enum: [running, finished, incomplete]}}
        - {name: user, in: query, schema: *text}
        - {name: host, in: query, schema: *text}
        - {name: sort, in: query, schema: {type: string, default: -started}, description: "started, ended, seconds, name, user, job_id, state, ranks, nodes, a job counter, or now.COUNTER"}
        - &from {$ref: "#/components/parameters/from"}
        - &to {$ref: "#/components/parameters/to"}
        - *limit
        - *offset
      responses:
        "200":
          description: A page of jobs
          content:
            application/json:
              schema:
                required: [schema, jobs, total, next]
                properties: {jobs: {type: array, items: &job {$ref: "#/components/schemas/Job"}}, total: *number, next: *measured}
        default: *failure
  /api/v1/jobs/{id}:
    get:
      summary: "One job, which also has `record` (the scheduler's, or null) and `by_node`, a list of host and metrics"
      parameters: [*id]
      responses: {"200": {description: The job, content: {application/json: {schema: *job}}}, default: *failure}
  /api/v1/jobs/{id}/report:
    get:
      summary: What `sonde report` gives. 404 without a recording; once the frames have expired, only the whole job's json, page or html, and otherwise 410
      parameters:
        - *id
        - {name: by, in: query, schema: {enum: [job, node, rank]}}
        - {name: node, in: query, schema: *text}
        - {name: rank, in: query, schema: *number}
        - {name: step, in: query, schema: *number}
        - {name: region, in: query, schema: *text}
        - {name: all, in: query, schema: {enum: ["1"]}}
        - {name: from, in: query, schema: *number, description: "Seconds from the step's start, or from 1e9 up, since the epoch"}
        - {name: to, in: query, schema: *number}
        - {name: format, in: query, schema: {enum: [json, page, text, csv, html]}, description: "page is the JSON with `page` added, for the charts. html comes as a download"}
        - {name: section, in: query, schema: *text}
      responses: *done
  /api/v1/jobs/{id}/series:
    get:
      summary: A job's counters over time; by default its whole life
      parameters: [*id, {name: host, in: query, schema: *text}, &counters {$ref: "#/components/parameters/counters"}, *from, *to, &points {$ref: "#/components/parameters/points"}]
      responses: &series
        "200": {description: The series, content: {application/json: {schema: {$ref: "#/components/schemas/Series"}}}}
        default: *failure
  /api/v1/jobs/{id}/io-stream:
    get:
      summary: The Darshan-LDMS connector's messages, one a line, from the job's start until it ends
      parameters: [*id]
      responses: *done
  /api/v1/nodes:
    get:
      summary: Nodes as they are now, or over a range. Job counters cover the jobs that the caller may see
      parameters:
        - {name: q, in: query, schema: *text}
        - {name: host, in: query, schema: *text, description: Only the node of exactly this name}
        - {name: state, in: query, schema: &nodestate {enum: [busy, idle, silent]}}
        - {name: sort, in: query, schema: {type: string, default: host}, description: "host, state, seen, jobs or a counter"}
        - *from
        - *to
        - *limit
        - *offset
      responses:
        "200":
          description: A page of nodes
          content:
            application/json:
              schema:
                required: [schema, nodes, total, next]
                properties: {nodes: {type: array, items: {$ref: "#/components/schemas/Node"}}, total: *number, next: *measured}
        default: *failure
  /api/v1/nodes/{host}/series:
    get:
      summary: A node's counters over time; by default the last 15 minutes
      parameters: [{name: host, in: path, required: true, schema: *text}, *counters, *from, *to, *points]
      responses: *series
  /api/v1/series:
    get:
      summary: Job counters over all the jobs that the caller may see; by default the last 15 minutes
      parameters: [*counters, *from, *to, *points]
      responses: *series
  /api/v1/io:
    get:
      summary: >
        File I/O by file system and job, the heaviest first; by default the last 15 minutes. Other
        users' jobs are added into one entry whose id is null
      parameters:
        - {name: file_system, in: query, schema: *text, description: "A mount point, to which `jobs` is narrowed"}
        - {name: job, in: query, schema: *text, description: The id of a job to list first}
        - *from
        - *to
        - *points
        - *limit
        - *offset
      responses:
        "200":
          description: The I/O
          content:
            application/json:
              schema:
                required: [schema, from, to, step, times, file_systems, jobs, total, next]
                properties:
                  times: &numbers {type: array, items: *measured}
                  file_systems: {type: array, items: {$ref: "#/components/schemas/Io", required: [mount]}}
                  jobs: {type: array, items: {$ref: "#/components/schemas/Io", required: [id, job_id, name, user]}}
        default: *failure
  /api/v1/alerts:
    get:
      summary: The alerts that are firing and those that ended in the range (by default the last day), newest first
      parameters: [{name: state, in: query, schema: {enum: [firing, resolved]}}, *from, *to, *limit, *offset]
      responses:
        "200":
          description: A page of alerts
          content:
            application/json:
              schema:
                required: [schema, alerts, total, next]
                properties: {alerts: {type: array, items: {$ref: "#/components/schemas/Alert"}}}
        default: *failure
  /api/v1/fabric:
    get:
      summary: The fabrics, as `fabrics` of name, first, seen, silent, hosts and links
      responses: *done
    post:
      summary: Stores a topology or a sweep from `sonde fabric watch` (agents). One that holds nothing new changes nothing
      parameters: [{name: Sonde-Fabric, in: header, schema: {type: string, default: default, pattern: "^[A-Za-z0-9._-]{1,64}$"}}]
      requestBody: {content: {application/octet-stream: {}}}
      responses:
        "200": {description: Stored}
        "409": {description: The server lacks the sweep's topology; send that and then the sweep again}
        default: *failure
  /api/v1/fabric/topology:
    get:
      summary: The nodes and links, now or as they were at `to`
      parameters:
        - &fabric {name: fabric, in: query, schema: *text, description: The first by name if not given}
        - {name: id, in: query, schema: *text, description: The `topology` of a load}
        - {name: labels, in: query, schema: *text, description: "The `labels` of a load, so that the answer is no older than it"}
        - *to
      responses:
        "200": {description: The topology, content: {application/json: {schema: {$ref: "#/components/schemas/Topology"}}}}
        default: *failure
  /api/v1/fabric/load:
    get:
      summary: What each link carried in the latest sweep, or on average over a range
      parameters: [*fabric, *from, *to]
      responses:
        "200": {description: The load, content: {application/json: {schema: {$ref: "#/components/schemas/Load"}}}}
        default: *failure
  /api/v1/fabric/series:
    get:
      summary: "`traffic` (bytes a second sent by all hosts) and `busiest` (the highest load); by default the last 15 minutes"
      parameters: [*fabric, *from, *to, *points]
      responses: *series
  /api/v1/fabric/findings:
    get:
      summary: What is wrong with links, now or at `to`
      parameters: [*fabric, *to]
      responses:
        "200":
          description: At most 200 of each kind
          content:
            application/json:
              schema:
                required: [schema, findings]
                properties: {findings: {type: array, items: {$ref: "#/components/schemas/LinkFinding"}}}
        default: *failure
  /api/v1/fabric/changes:
    get:
      summary: >
        Changes of topology, newest first, as `changes` of time, code, text, link, other_end and
        before (the id of the topology before it); by default the last week's
      parameters: [*fabric, {name: link, in: query, schema: *text}, *from, *to, *limit, *offset]
      responses: *done
  /api/v1/fabric/links/{link}:
    get:
      summary: A link, with an estimate of the jobs and ranks on it, in the latest sweep or over a range
      parameters: [&link {name: link, in: path, required: true, schema: *text, description: "Either end, as GUID:PORT"}, *fabric, *from, *to]
      responses:
        "200":
          description: The link
          content:
            application/json:
              schema:
                required: [schema, from, to, link, a, b, up, speed, capacity, directions, estimate, caveats]
                properties:
                  directions: &senders {type: array, items: {$ref: "#/components/schemas/Direction"}}
                  caveats: &caveats {type: array, items: {required: [code, text]}}
        default: *failure
  /api/v1/fabric/links/{link}/series:
    get:
      summary: >
        A link over time - forward_ (sent by `a`) and backward_ rate, packets and wait a second, and
        errors in each step; by default the last 15 minutes
      parameters: [*link, *fabric, *from, *to, *points]
      responses: *series
  /api/v1/fabric/route:
    get:
      summary: The route, now or at `to`, as `hops` of link, from and to; `problem` says why there is none
      parameters:
        - {name: source, in: query, required: true, schema: *text, description: "A host, a node's name, a GUID or a LID"}
        - {name: destination, in: query, required: true, schema: *text}
        - *fabric
        - *to
      responses: *done
  /api/v1/fabric/selection:
    get:
      summary: The `links` of some nodes and of the routes among the `hosts` of them; `problems` are about names not found
      parameters: [{name: nodes, in: query, required: true, schema: *text, description: A host list of up to 1024}, *fabric, *to]
      responses: *done
  /api/v1/fabric/labels/{guid}:
    put:
      summary: Labels a node, or with an empty label takes that away (administrators)
      parameters: [{name: guid, in: path, required: true, schema: *text}, *fabric]
      requestBody: {content: {application/json: {schema: {properties: {label: {type: string, maxLength: 64}}}}}}
      responses: *done
  /api/v1/jobs/{id}/fabric:
    get:
      summary: >
        An estimate of a job's links, by default in the latest sweep, or over its life if it has ended.
        `links` has the 200 hottest of `total` directions, each with `job_rate` and the other jobs on it
      parameters: [*id, *fabric, *from, *to]
      responses:
        "200":
          description: The job's links
          content:
            application/json:
              schema:
                required: [schema, from, to, job, live, links, total, all_links, estimate, caveats]
                properties: {links: *senders, all_links: {type: array, items: *text}, caveats: *caveats}
        default: *failure
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
    session: {type: apiKey, in: cookie, name: sonde, description: "Any method but GET also needs Sonde-Page: 1"}
    munge: {type: http, scheme: munge}
  parameters:
    from: {name: from, in: query, schema: *number, description: Negative counts back from now}
    to: {name: to, in: query, schema: *number, description: Now by default}
    limit: {name: limit, in: query, schema: {type: integer, default: 50, minimum: 1, maximum: 1000}}
    offset: {name: offset, in: query, schema: {type: integer, default: 0, minimum: 0}}
    points: {name: points, in: query, schema: {type: integer, default: 200, minimum: 1, maximum: 2000}, description: About how many at most}
    counters: {name: counters, in: query, schema: *text, description: Names joined by commas; all by default}
  responses:
    Failure:
      description: Why not
      content: {application/json: {schema: {required: [schema, error], properties: {error: *text}}}}
  schemas:
    User: {required: [user, role], properties: {user: *text, role: *role}}
    Metrics:
      description: >
        By counter. Of jobs - cpu, memory, virtual_memory, bytes, on_node_bytes, off_node_bytes,
        collective_bytes, rma_bytes, messages, io_bytes, read_bytes, written_bytes, gpu, gpu_memory,
        efficiency, and without a recording kernel_read_bytes and kernel_written_bytes, which include
        pipes and sockets. Of nodes - node_cpu, node_iowait, node_memory, network_received,
        network_sent, disk_read, disk_written, shared_read, shared_written
      type: [object, "null"]
      additionalProperties: *measured
    Job:
      required: [id, state, ranks, nodes, name, user, scheduler, job_id, queue, command, hosts, started, ended, seconds, recorded, lost_frames, metrics, now]
      properties:
        id: {type: string, description: The server's own}
        state: *state
        ranks: {type: [integer, "null"], description: Of the largest step; null without a recording}
        nodes: *number
        name: *text
        user: *text
        scheduler: &maybe {type: [string, "null"]}
        job_id: *maybe
        queue: *maybe
        command: *maybe
        hosts: {type: string, description: "A host list, as in b04-[09-10]"}
        started: *number
        ended: *measured
        seconds: *number
        recorded: {type: boolean, description: Whether it ran under sonde run}
        lost_frames: *number
        metrics: &metrics {$ref: "#/components/schemas/Metrics"}
        now: *metrics
    Node:
      required: [host, state, seen, cpus, memory_bytes, service, jobs, other_jobs, metrics]
      properties:
        host: *text
        state: *nodestate
        seen: *measured
        cpus: *measured
        memory_bytes: *measured
        service: {type: boolean, description: Whether sonde agent reports from it}
        jobs: {type: array, items: {required: [id, job_id, name, user, recorded]}}
        other_jobs: {type: integer, description: Those that the caller may not see}
        metrics: {$ref: "#/components/schemas/Metrics", description: Totals are rates a second here}
    Series:
      required: [schema, from, to, step, times, series]
      properties:
        step: *number
        times: {type: array, items: *number, description: Where each step begins}
        series: {type: object, additionalProperties: *numbers}
    Io:
      required: [read_bytes, written_bytes, seconds, read_rate, write_rate]
      properties: {read_bytes: *number, written_bytes: *number, seconds: *number, read_rate: *numbers, write_rate: *numbers}
    Alert:
      required: [id, rule, subject, state, text, job, user, since, until]
      properties: {id: *text, rule: *text, subject: *text, state: {enum: [firing, resolved]}, text: *text, job: *maybe, user: *maybe, since: *number, until: *measured}
    Topology:
      required: [schema, id, since, nodes, links]
      properties:
        id: *text
        nodes: {type: array, items: {required: [guid, kind, name, description, label, host, lids, tier, ports]}}
        links:
          description: "`a` and `b` are places in `nodes`. A link's id is a's GUID, a colon and `a_port`"
          type: array
          items: {required: [a, a_port, b, b_port, speed, capacity]}
    Load:
      description: The arrays follow the links of that topology
      required: [schema, fabric, topology, labels, from, to, measured, forward, backward, wait, errors, notes]
      properties:
        forward: {type: array, items: *measured, description: Bytes a second from `a` to `b`}
        backward: *numbers
        wait: {type: array, items: *measured, description: "Ticks a second, at the end that waited more"}
        errors: {type: array, items: *measured, description: "New in the range, at both ends"}
        notes: {type: object, additionalProperties: *text, description: "By place: counters that were saturated, reset, wrapped or not read"}
    Port: {required: [guid, name, port], properties: {guid: *text, name: *text, port: {type: integer}}}
    LinkFinding:
      required: [code, link, a, b, text, value, job, other_job]
      properties:
        code: {enum: [link-down, link-flapping, link-errors, link-congested, link-slow]}
        a: {$ref: "#/components/schemas/Port", description: "The sender if congested, and the port that counted errors"}
        b: &port {$ref: "#/components/schemas/Port"}
        job: {type: [object, "null"], required: [id, job_id, name, user, rate, share], description: The heaviest known job on a congested link}
        other_job: {type: boolean, description: That job is another user's}
    Direction:
      required: [link, from, to, rate, load, packets, wait, errors, note, jobs, other_jobs, other_rate, unexplained]
      properties:
        from: *port
        to: *port
        rate: {type: [number, "null"], description: "Bytes a second, by the counters"}
        unexplained: {type: [number, "null"], description: The share of `rate` that no known job explains}
        other_jobs: {type: integer, description: Those that the caller may not see; they send `other_rate`}
        jobs:
          description: >
            Heaviest first. `rate` is null for a job whose traffic is not known. For a link, each also
            has `pair_count` and its 100 heaviest `pairs` of from, from_host, to, to_host and rate
          type: array
          items: {required: [id, job_id, name, user, rate, share]}
