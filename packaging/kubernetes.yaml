# Three agents that find each other through a headless service. First build and
# push the Dockerfile's image, name it below, and make the key:
#
#   kubectl create secret generic shoal --from-literal=key="$(shoal keygen)"
apiVersion: v1
kind: Service
metadata:
  name: shoal
spec:
  clusterIP: None
  # No agent is ready before the cluster has formed.
  publishNotReadyAddresses: true
  selector:
    app: shoal
  ports:
    - { name: http, port: 7648 }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: shoal
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app: shoal
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: shoal
spec:
  serviceName: shoal
  replicas: 3
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app: shoal
  template:
    metadata:
      labels:
        app: shoal
    spec:
      # It must outlast drain_timeout.
      terminationGracePeriodSeconds: 360
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 7646
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app: shoal
      containers:
        - name: shoal
          image: shoal:latest
          args:
            - agent
            - -data-dir=/var/lib/shoal
            - -bind=0.0.0.0
            - -advertise=$(POD_IP)
            - -http-addr=0.0.0.0:7648
            - -bootstrap-expect=3
            - -retry-join=shoal
          env:
            - name: POD_IP
              valueFrom:
                fieldRef: { fieldPath: status.podIP }
            - name: SHOAL_KEY
              valueFrom:
                secretKeyRef: { name: shoal, key: key }
          ports:
            - { name: gossip-tcp, containerPort: 7646 }
            - { name: gossip-udp, containerPort: 7646, protocol: UDP }
            - { name: peer, containerPort: 7647 }
            - { name: http, containerPort: 7648 }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          readinessProbe:
            httpGet: { path: /v1/ready, port: http }
            periodSeconds: 2
          volumeMounts:
            - { name: data, mountPath: /var/lib/shoal }
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 4Gi
