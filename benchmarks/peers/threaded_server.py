"""`threaded_server.py BUNDLE PORT`: the FastAPI handler that one would write by hand."""

import sys
from asyncio import get_running_loop
from concurrent.futures import ThreadPoolExecutor

import uvicorn
from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse

import paddleline
from paddleline.threads import available_cpus

app = FastAPI()
pool = ThreadPoolExecutor(available_cpus())
model = paddleline.load(sys.argv[1], threads=1)


def classify(body: bytes) -> object:
    return model.answers(model.runtime(model.view(body)[None]))[0]


@app.post("/predict")
async def predict(request: Request) -> JSONResponse:
    body = await request.body()
    return JSONResponse(await get_running_loop().run_in_executor(pool, classify, body))


uvicorn.run(app, port=int(sys.argv[2]), log_level="warning", access_log=False)
