# An indexed Job of four pods, each with a worker a core. The config is job.json on the volume, and its
# `output` must be there too. A pod that is evicted saves first; all then restart, and resume.
apiVersion: v1
kind: Service
metadata:
  name: disttrain
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    job-name: disttrain
---
apiVersion: batch/v1
kind: Job
metadata:
  name: disttrain
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimit: 40
  template:
    spec:
      subdomain: disttrain
      restartPolicy: OnFailure
      terminationGracePeriodSeconds: 120
      containers:
        - name: disttrain
          image: disttrain:latest
          args: [train, /shared/job.json, --resume, --nodes=4, --coordinator=disttrain-0.disttrain]
          env:
            - {name: DISTTRAIN_CACHE, value: /cache}
          resources:
            limits: {cpu: 8, memory: 16Gi}
          volumeMounts:
            - {name: shared, mountPath: /shared}
            - {name: cache, mountPath: /cache}
      volumes:
        - name: shared
          persistentVolumeClaim: {claimName: disttrain}
        - name: cache
          emptyDir: {}
