replicas: 1
image:
  tag: '8.0'
