apiVersion: v2
name: valkey
version: 1.2.3
