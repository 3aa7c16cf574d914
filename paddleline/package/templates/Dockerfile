FROM python:{{ python }}-slim-bookworm
WORKDIR /app

COPY requirements.txt .
RUN python -m pip install --no-cache-dir --no-deps --only-binary :all: --requirement requirements.txt

COPY paddleline paddleline
{% if own_tasks %}
COPY own_tasks own_tasks
ENV PADDLELINE_TASKS=own_tasks
{% endif %}
RUN python -m compileall -q paddleline
COPY bundle bundle

USER 10001:10001
EXPOSE 8000
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/v2/health/ready'); assert c.getresponse().status == 200"]
ENTRYPOINT ["python", "-m", "paddleline", "serve", "bundle", "--host", "0.0.0.0", "--port", "8000"]
